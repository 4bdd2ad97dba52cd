"""Status and doctor offer the multilingual embedder to those who write another language, and only to them."""

import re

import pytest

from engram.hosts.doctor import check_everything
from engram.service.language import MULTILINGUAL_EMBEDDER
from engram.settings import DEFAULT_EMBEDDER
from engram.text.language import is_foreign
from tests.support.listening import listening

FOREIGN = {
    "indonesian": [
        "tolong bantu cek kenapa deploy gagal terus dari tadi",
        "besok aku ada meeting sama klien jam sembilan",
        "adikku baru pindah ke Cimahi bulan lalu",
        "gimana cara bikin laporan bulanan yang rapi?",
        "makan siang enaknya apa ya hari ini",
        "kucingku nggak mau makan sejak kemarin",
    ],
    "chinese": [
        "帮我看看这个 bug 为什么一直出现",
        "我明天要去上海出差",
        "这个 function_name 的返回值不对",
        "晚饭吃什么比较好？",
        "我妹妹下个月结婚",
        "请把 README 翻译成中文",
    ],
    "polish": [
        "sprawdź proszę, dlaczego ten build nie działa",
        "jutro mam spotkanie z klientem o dziewiątej",
        "moja siostra przeprowadziła się do Gdańska",
        "jak zrobic dobre pierogi bez glutenu?",
        "napisz krotki mail do szefa o urlopie",
        "co warto zobaczyć w weekend nad morzem",
    ],
    "spanish": [
        "puedes revisar por qué falla el deploy?",
        "mañana tengo una reunión con el cliente",
        "mi hermana se mudó a Valencia el mes pasado",
        "que puedo cocinar esta noche con arroz",
        "escribe un correo corto para mi jefe",
        "¿Cuánto cuesta viajar en tren hasta Sevilla?",
    ],
}
ENGLISH = [
    "can you check why the deploy keeps failing",
    "what should I cook tonight with rice and tofu?",
    "write a short mail to my boss about the holiday",
    "thx, can u fix teh typo in the readme pls",
    "who were Leszek Kołakowski and Gabriel García Márquez?",
    "bump numpy and pytest, then rerun the linter",
]
CODE_AND_LOGS = [
    "```sh\nsudo apt install nginx certbot ufw htop\n```",
    "kubectl rollout undo deploy nginx --namespace prod",
    "def fn(ctx, cfg):\n    tmp = ctx.kwargs\n    async with mutex: await asyncio.gather(tmp)",
    "2026-03-01T10:00:02Z ERROR kubelet: dial tcp 10.0.0.4:6443: connect: connection refused",
    "npm ERR! code ENOENT\nnpm ERR! syscall open\nnpm ERR! enoent no such file or directory",
    "const cfg = { retries: 3, backoff: expo, ttl: ms };",
    "#include <stdio.h>\nint main(int argc, char **argv) { printf(msg); }",
    "why does `git rebase autosquash fixup reflog` lose my work?",
]


def advice(world):
    return [problem for problem in world.status()["problems"] if MULTILINGUAL_EMBEDDER in problem]


def say(world, texts, user="owner"):
    world.send("turn", {"id": user, "user": user}, messages=[{"role": "user", "content": t} for t in texts])
    world.run("capture")


@pytest.mark.parametrize("language", FOREIGN)
def test_a_third_of_the_messages_in_another_language_brings_the_offer(world, language):
    say(world, 2 * ENGLISH)
    assert not advice(world)
    say(world, FOREIGN[language])
    assert advice(world)


@pytest.mark.parametrize("text", [*ENGLISH, *CODE_AND_LOGS])
def test_english_code_and_logs_are_not_foreign(text):
    assert not is_foreign(text)


def test_a_few_phrases_or_the_assistants_words_bring_no_offer(world):
    say(world, FOREIGN["spanish"][:3])
    for answer in FOREIGN["polish"]:
        world.turn("s", "how do I say that in Polish?", answer)
    world.run("capture")
    assert not advice(world)


def test_the_offer_ends_when_the_user_goes_on_in_english(world):
    say(world, FOREIGN["polish"])
    assert advice(world)
    say(world, 5 * ENGLISH)
    assert not advice(world)


def test_one_user_among_several_is_served(world):
    say(world, FOREIGN["chinese"], "mei")
    say(world, 10 * ENGLISH, "sam")
    assert advice(world)


def test_naming_the_default_embedder_declines_the_offer(make_world):
    world = make_world(embedding={"model": DEFAULT_EMBEDDER})
    say(world, FOREIGN["chinese"])
    assert not advice(world)


def test_doctor_warns_and_gives_the_setting_as_the_fix(world):
    say(world, FOREIGN["indonesian"])
    with listening(world):
        checks = {check.name: check for check in check_everything(world.home)}
    assert checks["Language"].result == "warning" and "not in English" in checks["Language"].detail
    assert re.search(rf'"{MULTILINGUAL_EMBEDDER}" under \[embedding\]', checks["Language"].fix)
    assert str(world.home.config) in checks["Language"].fix and checks["Work"].result == "ok"
