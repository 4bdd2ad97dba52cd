"""The English vocabulary used to compare two facts. The weights in `reworded.json` were fitted with it."""

from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from engram.text.languages import by_language

_stemmer = SnowballStemmer("english")


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _first_of_group(text: str) -> dict[str, str]:
    """From "a b c, d e": b and c mean a, and e means d."""
    return {word: group[0] for group in _groups(text) for word in group[1:]}


IRREGULAR_PAST = _first_of_group(
    """be was were been, have had, do did done, go went gone, get got, take took taken, make made, run ran,
    eat ate eaten, drink drank, drive drove driven, ride rode, write wrote written, speak spoke spoken, pay
    paid, buy bought, sell sold, forbid forbidden, keep kept, hold held, meet met, leave left, grow grew,
    teach taught, see saw seen, begin began, build built, send sent, spend spent, sleep slept, wake woke, swim
    swam, fly flew, lead led, give gave, know knew, wear wore, win won, lose lost, choose chose, become
    became, come came, feel felt"""
)
SAME_WORD = _first_of_group(
    """mother mum mom mama, father dad papa, favorite favourite fave fav, color colour, apartment flat,
    postgres postgresql, database db, repository repo, production prod, kubernetes k8s, children kids,
    child kid, bicycle bike, television tv, gray grey, live reside, lives resides, like enjoy, likes enjoys,
    start begin, starts begins, birthday bday, maximum max, minimum min, configuration config, a an,
    javascript js, application app, documentation docs, movie film, movies films, colleague coworker"""
)
"""Interchangeable wherever they stand, so that swapping them leaves a duplicate."""

_NEAR_WORD = _first_of_group(
    """be am is are, have has, do does, go goes, born birthday, like love adore fond fan, hate dislike detest
    loathe despise, have possess, leave depart, insure insurance, approve approval, lead leader, child
    children, manager boss supervisor, deadline due, cost price fee charge, salary earn income wage, limit cap
    maximum allow, start launch kick commence, end finish, home house apartment, phone smartphone mobile,
    doctor gp physician, require need mandatory must compulsory, keep retain retention, weigh weight, tall
    height, store save, company employer firm, people person member employee staff, main primary, contact
    reach, cycle bicycle, meal food dish, hold seat capacity fit, automatic automatically, manual manually,
    smoke cigarette, answer reply response respond,
    short brief concise terse, long detailed verbose lengthy thorough"""
)


@lru_cache(maxsize=50_000)
def key_of(word: str) -> str:
    """Equal for the forms of a word and for its near synonyms."""
    word = IRREGULAR_PAST.get(word, word)
    stem = str(_stemmer.stem_word(SAME_WORD.get(word, word)))
    return _NEAR_STEM.get(stem, stem)


_NEAR_STEM = {str(_stemmer.stem_word(a)): str(_stemmer.stem_word(b)) for a, b in _NEAR_WORD.items()}


def keys(text: str) -> frozenset[str]:
    return frozenset(map(key_of, text.split()))


BE = listed("am is are was were be been being")
AUXILIARIES = BE | listed("do does did have has had will can must should shall")
DETERMINERS = listed(
    "a an the my our your his her their its this that these those some any all each every 's"
)
PREPOSITIONS = listed(
    """in on at to for from with by as of over under after before during when while since until into via
    than near about around through within per between without"""
)
NEGATIONS = listed("not no never neither nor")
FILLERS = listed(
    """now currently actually really just still also always usually normally generally typically mostly mainly
    very quite pretty absolutely definitely totally completely strictly fully already recently finally
    nowadays btw fyi ok okay oh well so yes yeah please anymore longer instead again too only ever much
    exactly out officially happily exclusively entirely there dr mr mrs"""
)
ADDITIVE = listed("also too another additionally sometimes occasionally")
HEDGES = listed("if maybe might perhaps probably could would may wish hope wonder whether unless ?")
VAGUE_SUBJECTS = listed("it he she they this that these those there you someone what which who")

ONE_OBJECT_VERBS = keys(
    """live born marry engage report drive host deploy base locate name call title schedule set cost weigh
    expire default point belong license assign head chair manage lead bank attend major listen power park
    headquarter"""
)
"""What follows them has one value at a time, whoever the subject is."""
ONE_PLACE_VERBS = keys(
    "implement run write build store keep hold go sit ship publish send serve happen occur meet back log"
)
"""They have one value at a time when said of a thing: the service runs on, backups go to."""
MANY_OBJECT_VERBS = keys(
    """like hate want know speak play visit read watch learn collect support accept include contain offer try
    cook eat drink buy see travel follow avoid teach handle integrate cover sell practise practice volunteer
    allergic interested available attend subscribe recommend expose provide depend show display return trigger
    notify sync connect talk help mentor contribute shop invest donate love miss grow climb test target"""
)
LEADING_VERBS = keys("lead head manage chair own run supervise coach")
ONCE_IN_A_LIFE = keys("born marry graduate found die establish build join")
VERBS = (
    ONE_OBJECT_VERBS
    | ONE_PLACE_VERBS
    | MANY_OBJECT_VERBS
    | ONCE_IN_A_LIFE
    | keys(
        """use work prefer own insure implement develop supervise coach fly have do get take make pay earn
        start end open close leave arrive depart move switch migrate relocate postpone reschedule increase
        reduce upgrade downgrade rename extend promote transfer rebrand raise change stop quit study require
        limit last wake sleep smoke wear ride walk commute swim rent turn become grow come stay return fail
        pass renew rotate review approve release answer give put spend land fall begin retry sync maintain
        share depend codename cycle reject block enable disable push merge choose"""
    )
)
LIGHT_WORDS = keys(
    """be have do get take make go use run set hold schedule happen occur fall place pay cost last move switch
    change migrate push postpone reschedule raise lower increase reduce bump drop upgrade become turn host
    deploy write build base store listen send keep wear work stand come amount day time old new total number
    version there every i we consist company long exist locate sit"""
)
"""They can be added or dropped in rewording a value: "rent is 900", "I pay 900 in rent"."""
CHANGE_VERBS = keys(
    """move switch change migrate relocate postpone reschedule raise lower increase reduce bump upgrade
    downgrade become turn rename join start settle push extend promote transfer rebrand"""
)
"""In the past tense they say how things stand now."""
CEASING_VERBS = keys("stop quit cease")

SETTINGS = keys(
    """production staging development dev test local ci qa sandbox preview canary free paid trial premium
    enterprise internal external public private frontend backend client server web desktop ios android read
    spring summer autumn winter morning afternoon evening night weekday weekend holiday vacation work home
    office personal school first second third last next previous former old original backup secondary start
    end open close arrive depart minimum least most more less over under today tomorrow yesterday tonight
    breakfast lunch dinner target goal average"""
)
"""Words that say which one, where or when, so that two values can both be right."""
UNIQUE_MARKS = keys(
    "favorite main default preferred current only best usual official go-to native first last"
)
UNIQUE_ROLES = keys(
    """manager wife husband spouse partner girlfriend boyfriend fiance fiancee mother father landlord landlady
    doctor dentist therapist accountant vet lead owner ceo cto head maintainer captain employer name nickname
    surname address email timezone zone birthday hometown editor ide shell browser bank car phone laptop title
    role job major username handle type size branch region provider language framework database engine format
    license licence theme color currency host url domain path directory folder venue location codename channel
    system os model plan status pronoun nationality tool runner formatter linter strategy method level policy
    style font gym school"""
)
"""Nouns of which a person or a thing has one."""
PEOPLE = keys(
    """sister brother son daughter child mother father parent wife husband partner spouse girlfriend boyfriend
    friend colleague cousin aunt uncle niece nephew grandmother grandfather grandma grandpa neighbor neighbour
    roommate flatmate manager dog cat pet"""
)
SEVERAL = keys(
    """sister brother son daughter child parent friend colleague cousin aunt uncle niece nephew neighbor
    neighbour roommate flatmate teammate client customer hobby goal interest skill allergy strength project
    task"""
)
"""People say "my sister" or "my hobby" although they have several."""
_JOB_FAMILIES = _groups(
    """doctor surgeon, nurse midwife, teacher professor lecturer researcher scientist, lawyer solicitor,
    engineer developer programmer architect, chef cook baker, waiter waitress barista, journalist translator,
    therapist physiotherapist, designer, accountant, pilot, analyst, dentist, pharmacist, electrician,
    plumber, carpenter, mechanic, librarian, paramedic, vet, cashier, recruiter, firefighter, farmer,
    manager"""
)
JOBS = {key_of(job): family[0] for family in _JOB_FAMILIES for job in family}
"""Each with its family, within which one title may be a closer name for another."""
LANGUAGES = listed(
    """english french german spanish portuguese italian dutch polish czech russian ukrainian swedish norwegian
    danish finnish greek turkish arabic hebrew hindi chinese mandarin japanese korean indonesian thai
    vietnamese"""
)
REGIONS = listed(
    """europe asia africa america scandinavia us usa uk england scotland wales ireland britain france germany
    spain portugal italy netherlands holland belgium switzerland austria poland czechia hungary romania greece
    sweden norway denmark finland iceland estonia ukraine russia turkey israel egypt morocco nigeria ghana
    kenya india pakistan china japan korea taiwan vietnam thailand malaysia indonesia philippines australia
    zealand canada mexico bolivia ecuador uruguay venezuela cuba croatia serbia slovakia slovenia bulgaria
    latvia lithuania tunisia ethiopia tanzania uganda iran iraq nepal bangladesh brazil argentina chile
    colombia peru states kingdom california texas florida oregon colorado ohio illinois massachusetts ontario
    quebec bavaria catalonia bali java jawa sumatra jerman jepang belanda"""
)
"""They hold cities, so that a city and a region are never two homes."""

_ALTERNATIVES = {
    "database": "postgres mysql mariadb sqlite mongodb mongo oracle dynamodb cockroachdb mssql",
    "cloud": "aws gcp azure hetzner digitalocean heroku vercel netlify linode fly.io",
    "system": "windows macos ubuntu debian fedora nixos freebsd manjaro centos",
    "editor": "vim neovim emacs helix vscode zed sublime intellij pycharm",
    "shell": "bash zsh powershell nushell",
    "browser": "firefox chrome safari",
    "js packages": "npm pnpm yarn",
    "python packages": "pip poetry uv pipenv conda",
    "web framework": "react vue angular svelte",
    "server framework": "django flask fastapi rails laravel",
    "build service": "jenkins circleci travis buildkite",
    "forge": "github gitlab bitbucket",
    "tracker": "jira linear trello asana",
    "handset": "iphone pixel galaxy",
    "indentation": "tabs spaces",
    "python tests": "pytest unittest",
    "js tests": "jest vitest mocha",
    "bundler": "webpack vite esbuild rollup parcel",
    "web server": "nginx caddy traefik",
    "license": "mit gpl agpl bsd mpl",
    "casing": "camelcase snake_case kebab-case pascalcase",
    "log level": "debug info warn",
    "units": "metric imperial",
    "scale": "celsius fahrenheit",
    "design": "monolith microservices",
    "api style": "graphql grpc",
    "chat": "slack discord mattermost",
    "hand": "left-handed right-handed",
    "marriage": "single married divorced widowed engaged",
    "diet": "vegan vegetarian pescatarian",
    "hours": "full-time part-time",
    "workplace": "remote remotely on-site onsite hybrid",
    "programming language": "python rust golang typescript javascript java kotlin ruby php elixir c# c++",
    "color": "red green blue yellow black white gray silver orange purple brown pink teal navy beige",
    "quarter": "q1 q2 q3 q4",
    "distance unit": "miles kilometres kilometers",
    "frequency": "hourly daily weekly fortnightly monthly quarterly yearly",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "month": "january february march april may june july august september october november december",
}
KIND_OF = {word: kind for kind, words in _ALTERNATIVES.items() for word in words.split()}
"""Words of one kind are alternatives to each other."""

_OPPOSITE_PAIRS = _groups(
    """on off, enable disable, true false, public private, open closed, light dark, short long, require
    optional, limit forbid, limit block, limit ban, limit prohibit, accept reject, approve reject, include
    exclude, pass fail, early late, morning evening, morning night, morning afternoon, formal casual, free
    paid, cheap expensive, big small, large small, high low, fast slow, hot cold, warm cold, quiet noisy,
    quiet loud, easy hard, easy difficult, good bad, alive dead, online offline, manual automatic, ascending
    descending, introvert extrovert, indoor outdoor, rent own, stateful stateless, uppercase lowercase,
    read-only writable, beginner expert, beginner fluent, strict lenient, static dynamic, window aisle, north
    south, east west, left right, upstairs downstairs, full empty, visible hidden, employed retired, enable
    off, disable on, light heavy, junior senior, thick thin, mild spicy, sync async, simple complex, stable
    flaky, up down, flexible fixed, shared dedicated, optimist pessimist, support oppose, before after, above
    below, win lose, permanent temporary, older younger, newest oldest, agree oppose, agree disagree, paid
    unpaid, day night, gas electric, diesel electric, petrol electric, petrol diesel"""
)
_SCALE_ENDS = _groups(
    """good great excellent skilled talented / bad terrible awful hopeless poor useless,
    happy satisfied pleased content / unhappy miserable dissatisfied disappointed frustrated,
    like / avoid dread fear, easy simple straightforward / hard difficult complicated challenging,
    calm relaxed relaxing confident comfortable / anxious nervous stressed stressful uneasy,
    interesting exciting fun / boring dull tedious, tidy neat organised organized / messy chaotic,
    outgoing sociable extroverted / shy reserved introverted, cheap affordable / expensive pricey,
    pass green working healthy / fail broken, accept approve / reject decline refuse deny,
    allow permit / forbid ban prohibit, beginner novice / expert advanced fluent experienced,
    cautious conservative / aggressive reckless, strong / weak, rich / poor, sweet / savoury savory,
    formal / informal casual, busy / free available, tall / short, loose / tight, wet / dry,
    increase rise grow / decrease fall shrink, safe / dangerous risky, often / rarely seldom"""
)
OPPOSITES = frozenset(frozenset(map(key_of, pair)) for pair in _OPPOSITE_PAIRS) | {
    frozenset((key_of(one), key_of(other)))
    for ends in _SCALE_ENDS
    for one in ends[: ends.index("/")]
    for other in ends[ends.index("/") + 1 :]
}
PART_OF = _first_of_group(
    """york brooklyn manhattan queens bronx harlem, london hackney camden brixton islington shoreditch,
    berlin kreuzberg neukölln mitte friedrichshain, tokyo shibuya shinjuku, paris montmartre marais,
    aws ec2 ecs eks lambda fargate rds s3, gcp gke, azure aks"""
)
"""To name the part is to be more exact about the whole."""
EXAMPLES_OF = {
    key_of(group): keys(members)
    for group, members in {
        "pet": "dog cat puppy kitten rabbit hamster parrot labrador retriever terrier beagle poodle",
        "child": "son daughter toddler twins",
        "sibling": "brother sister",
        "spouse": "wife husband",
        "meat": "steak beef pork chicken bacon lamb ham sausage",
        "dairy": "cheese yogurt yoghurt butter",
        "alcohol": "wine beer whisky whiskey gin vodka cocktail",
        "coffee": "espresso latte cappuccino americano",
        "seafood": "shrimp prawn oyster crab lobster fish",
        "allergy": "allergic",
    }.items()
}

IN_ENGLISH: dict[str, str] = {
    word: english
    for table in by_language("corrections.in_english").values()
    for english, words in table.items()
    for word in words.split()
}
