import os
import pickle

import pytest
from rich.pretty import pretty_repr

from liverank.errors import InputError
from liverank.kafka.security import KafkaSecurity
from liverank.settings import Service, Settings
from liverank_cli.secret_flags import split_secrets

LOGIN = {"sasl_plain_username": "me", "sasl_plain_password": "hush"}
SERVICE = Service("k:1", "redis://:hush@r", "g", KafkaSecurity(security_protocol="SASL_SSL", **LOGIN))


def test_settings_reach_a_child_whole_and_replace_what_it_would_inherit(monkeypatch):
    monkeypatch.setattr(os, "environ", {"LIVERANK_KAFKA_SSL_CAFILE": "other"} | SERVICE.environment())
    assert Settings.from_environment().service() == SERVICE
    assert pickle.loads(pickle.dumps(SERVICE.settings())).service() == SERVICE


@pytest.mark.parametrize("show", [repr, str, pretty_repr])
def test_settings_hide_their_secrets(show):
    assert "hush" not in show([SERVICE, SERVICE.settings(), SERVICE.kafka_security])


@pytest.mark.parametrize(
    ("security", "cause"),
    [
        (LOGIN, "one with SASL in it"),
        ({"security_protocol": "SASL_PLAINTEXT", "ssl_cafile": "ca.pem", **LOGIN}, "one with SSL in it"),
        ({"security_protocol": "SASL_SSL", "sasl_plain_username": "me"}, "LIVERANK_KAFKA_SASL_PLAIN_PASSWORD"),
        ({"security_protocol": "hush"}, "must be one of PLAINTEXT"),
        ({"security_protocol": "SASL_SSL", "sasl_mechanism": "GSSAPI", **LOGIN}, "must be one of PLAIN,"),
        ({"security_protocol": "SSL", "ssl_keyfile": "key.pem"}, "needs its certificate"),
        ({"security_protocol": "SSL", "ssl_cafile": "missing.pem"}, "missing.pem: No such file"),
    ],
)
def test_security_that_would_not_take_effect_is_refused(security, cause):
    with pytest.raises(InputError, match=cause) as raised:
        KafkaSecurity(**security).client_options()
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    "given",
    [
        {"redis": "redis://:hush/1@host"},
        {"redis": "redis://:12#hush@host"},
        {"redis": "redis://:hush?@host"},
        {"redis": "redis://:[hush]@host"},
        {"redis": "redis://me:hush"},
        {"redis": "http://:hush@host"},
        {"kafka": "me:hush@host:9092"},
        {"kafka_security": SERVICE.kafka_security},
    ],
)
def test_a_wrong_address_is_refused_without_its_password(given):
    with pytest.raises(InputError) as raised:
        Settings(**given)
    assert "hush" not in str(raised.value)


def test_only_secrets_leave_the_command_line():
    given = "up --redis=redis://:a@r --kafka-ssl-password b=c --archive here -- --kafka-ssl-password file"
    words, variables = split_secrets(given.split())
    assert " ".join(words) == "up --archive here -- --kafka-ssl-password file"
    assert variables == {"LIVERANK_REDIS": "redis://:a@r", "LIVERANK_KAFKA_SSL_PASSWORD": "b=c"}
