"""Writes the list of everyday English words: `python -m training.common_words`.

A cased vocabulary has a word in lower case only if people often write it so, which names rarely are.
"""

import re
import textwrap
from pathlib import Path

from huggingface_hub import hf_hub_download

import engram.text

CREDIT = (
    "# The lower-case words of google-bert/bert-base-cased's vocabulary (Apache 2.0), "
    "and words of chat and computing."
)
# Books and encyclopaedias, on which that vocabulary was built, have little of these.
MODERN = """
admin alias analytics api app async auth automate automation awesome backend backlog backup beginner benchmark
blog bookmark boilerplate browser btw cache callback changelog chat chatbot cheat cheatsheet checklist
checkout cheers cleanup cli commit compile config configure congrats congratulations cookbook cron customize
dashboard dataset debug delete demo dependency deploy dev diff docs download dunno email embed embedding emoji
endpoint faq fetch firewall folder frontend fyi gonna gotta gotcha haha hey hmm hotfix howto idk inbox install
intro invoice kinda latency lemme lint login logout lol meetup merge metadata migrate mock nah newsletter nope
offline okay omg onboarding oops optimize overview parse password payroll playlist pls plugin podcast prod
proofread query quickstart readme rebase reboot recap recipe redirect refactor refund reminder rename repo
rerun reset restart retry roadmap rollback runtime scalable schema screenshot setup signup snippet spreadsheet
standup startup summarise summarize sync tbh template thx timeout timestamp timezone todo toolkit tutorial
tweet typo ugh uninstall upload username validate vegan vegetarian verify wanna webhook webinar wifi
workaround workflow workout workspace wow yay yep yup allergic diabetic lactose gluten unread untitled
"""


def main() -> None:
    vocabulary = Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text(encoding="utf-8")
    words = {word for word in vocabulary.split() if re.fullmatch("[a-z]+", word)} | set(MODERN.split())
    path = Path(engram.text.__file__).with_name("common_words.txt")
    path.write_text(f"{CREDIT}\n{textwrap.fill(' '.join(sorted(words)), 110)}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
