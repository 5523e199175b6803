"""Secrets go, whatever surrounds them, and ordinary messages stay as they are."""

import time

import pytest

from ort_parity.catalogue.known import bundled_differences
from ort_parity.core.redaction import Redactor, redact

NO_ENVIRONMENT = Redactor({})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("source 'http://me:hunter2@feed:81/v3'.", "source 'http://***@feed:81/v3'."),
        ("https://hunter2@feed/x", "https://***@feed/x"),
        ("https://me:hun@ter2@feed/x", "https://***@feed/x"),
        ("https://me:hun/ter2@feed/x", "https://***@feed/x"),
        ("cannot fetch (https://me:hunt). Connect.", "cannot fetch (https://***). Connect."),
        ("https://feed/x?sv=1&sig=hunter2&b=2", "https://feed/x?sv=1&sig=***&b=2"),
        ("https://feed/x?access_token=hunter2", "https://feed/x?access_token=***"),
        ("https://feed/t/ab-0123456789abcdef/channel", "https://feed/t/***/channel"),
        ("java -Dhttps.proxyPassword=hunter2 -Xmx1g", "java -Dhttps.proxyPassword=*** -Xmx1g"),
        ('-Dx.token="hunter 2" -Xmx1g', "-Dx.token=*** -Xmx1g"),
        ("'-Dx.password=hunter 2' -Xmx1g", "'-Dx.password=*** -Xmx1g"),
        ("HF_TOKEN=hunter2\nHOME=/root", "HF_TOKEN=***\nHOME=/root"),
        ("--session-option=azure.auth_key=hunter2", "--session-option=azure.auth_key=***"),
        ("Authorization: Bearer hunter2", "Authorization: Bearer ***"),
        ("Picked up JAVA_TOOL_OPTIONS: -Dx=hunter2 -Xmx1k Error", "Picked up JAVA_TOOL_OPTIONS: -Dx=*** -Xmx1k Error"),
        ("Picked up _JAVA_OPTIONS: -javaagent:a.jar=hunter2", "Picked up _JAVA_OPTIONS: -javaagent:a.jar=***"),
        ("NOTE: Picked up JDK_JAVA_OPTIONS: -Dx=hunter2\n-Dy=1", "NOTE: Picked up JDK_JAVA_OPTIONS: -Dx=***\n-Dy=1"),
        ("jvm_args: -Dx=hunter2 -XX:MaxNewSize=9", "jvm_args: -Dx=*** -XX:MaxNewSize=9"),
        (
            "Command Line: -Dx=hunter2\nJAVA_TOOL_OPTIONS=-Dx=hunter2",
            "Command Line: -Dx=***\nJAVA_TOOL_OPTIONS=-Dx=***",
        ),
    ],
)
def test_a_secret_is_known_by_what_surrounds_it(text, expected):
    assert NO_ENVIRONMENT.redact(text) == expected
    assert NO_ENVIRONMENT.redact(expected) == expected


@pytest.mark.parametrize(
    ("variable", "value", "text", "expected"),
    [
        ("FEED_TOKEN", "made-up-9", "refused made-up-9 twice", "refused *** twice"),
        ("DB_PASSWORD", "made  up\n9", "refused made up 9", "refused ***"),
        ("FEED_TOKEN", "madeUp-hunter2", "cannot load (refused madeUp-h). Retry.", "cannot load (refused ***). Retry."),
        ("FEED_TOKEN", "madeUp-hunter2", "status 1: p-hunter2 refused", "status 1: *** refused"),
        ("FEED_TOKEN", "madeUp-hunter2", "a madeUp\n[9 bytes left out]\nter2 b", "a ***\n[9 bytes left out]\n*** b"),
        ("JAVA_TOOL_OPTIONS", "-Dx.password=swordfish  -Xmx1k", "status 1: rdfish -Xmx1k", "status 1: *** -Xmx1k"),
        (
            "JAVA_TOOL_OPTIONS",
            '-Dx.password="made up 9"',
            "jvm_args: -Dx.password=made up 9",
            "jvm_args: -Dx.password=***",
        ),
        ("RestoreSources", "http://me:swordfish@feed/v3", "(dfish@feed/v3)", "(***@feed/v3)"),
        ("PIP_INDEX_URL", "http://me:made%2Fup9@feed", "me was refused made/up9", "me was refused ***"),
    ],
)
def test_a_secret_is_known_from_the_environment(monkeypatch, variable, value, text, expected):
    monkeypatch.setenv(variable, value)
    assert redact(text) == expected


def test_ordinary_messages_stay():
    redactor = Redactor(
        {
            "TOKENIZERS_PARALLELISM": "disabled",
            "PWD": "/home/me/models",
            "PASSWORD_FILE": "/home/me/models",
            "A_TOKEN": "true",
            "B_PASSWORD": "my-file",
            "C_PASSWORD": "onnxruntime-2027",
            "INDEX": "https://onnxruntime:made-up-9@feed",
        }
    )
    messages = [
        "Failed to load library /home/me/models/lib.so with error: lib.so: file too short",
        "onnxruntime::Model::Load was false, true or disabled in onnxruntime",
        "Invalid key=value: pad_token=0, max_tokens=5, device_id=0;use_tf32=1",
        "See https://onnxruntime.ai/docs/a.html?id=1#b, http://[::1]:80 or (http://host:8080/@scope/a) (http://host:81)",
        "--dim token=5",
    ]
    for entry in bundled_differences():
        messages += [prediction.fragment for prediction in entry.expect]
    assert [redactor.redact(message) for message in messages] == messages


def test_a_log_keeps_bytes_that_are_not_text():
    assert NO_ENVIRONMENT.redact_bytes(b"\xff password=x \xfe") == b"\xff password=*** \xfe"


@pytest.mark.parametrize("piece", ["a", "-D", "://", "://a:", "?a", "'-Dkey=", "jvm_args:-D"])
def test_a_flood_takes_no_long_time(piece):
    started = time.process_time()
    NO_ENVIRONMENT.redact("= :// " + piece * (16_000 // len(piece)))
    assert time.process_time() - started < 0.5
