"""How to log in to Kafka and whom to trust. The names are aiokafka's."""

from typing import TYPE_CHECKING, Any

import msgspec

from liverank.errors import InputError

if TYPE_CHECKING:
    import ssl

PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


class KafkaSecurity(msgspec.Struct, frozen=True, kw_only=True):
    security_protocol: str = "PLAINTEXT"
    sasl_mechanism: str | None = None
    sasl_plain_username: str | None = None
    sasl_plain_password: str | None = None
    ssl_cafile: str | None = None
    ssl_certfile: str | None = None
    ssl_keyfile: str | None = None
    ssl_password: str | None = None

    def __post_init__(self) -> None:
        if self.security_protocol not in PROTOCOLS:
            raise InputError(f"{_named('security_protocol')} must be one of {', '.join(PROTOCOLS)}")
        if self.sasl_mechanism not in (None, *MECHANISMS):
            raise InputError(f"{_named('sasl_mechanism')} must be one of {', '.join(MECHANISMS)}")
        for name in self.__struct_fields__[1:]:
            # Ignoring it would leave a connection open that its owner believes to be protected.
            if getattr(self, name) and not self._uses(kind := name.partition("_")[0].upper()):
                raise InputError(f"{_named(name)} needs {_named('security_protocol')} to be one with {kind} in it")
        for name in ("sasl_plain_username", "sasl_plain_password"):
            if self._uses("SASL") and not getattr(self, name):
                raise InputError(f"{self.security_protocol} needs {_named(name)}")
        if (self.ssl_keyfile or self.ssl_password) and not self.ssl_certfile:
            raise InputError(f"a client's key needs its certificate: {_named('ssl_certfile')}")

    def __repr__(self) -> str:
        return f"KafkaSecurity({self.security_protocol})"

    def __rich_repr__(self) -> Any:
        yield self.security_protocol

    @property
    def is_open(self) -> bool:
        return self.security_protocol == "PLAINTEXT"

    def client_options(self) -> dict[str, Any]:
        """For any of aiokafka's clients."""
        options: dict[str, Any] = {"security_protocol": self.security_protocol}
        if self._uses("SSL"):
            options["ssl_context"] = self._ssl_context()
        if self._uses("SASL"):
            options["sasl_mechanism"] = self.sasl_mechanism or "PLAIN"
            options["sasl_plain_username"] = self.sasl_plain_username
            options["sasl_plain_password"] = self.sasl_plain_password
        return options

    def _uses(self, kind: str) -> bool:
        return kind in self.security_protocol.split("_")

    def _ssl_context(self) -> "ssl.SSLContext":
        """It checks the brokers' certificates and names, against the system's authorities unless a file has others."""
        import ssl

        try:
            context = ssl.create_default_context(cafile=self.ssl_cafile)
        except OSError as error:
            raise InputError(f"{_named('ssl_cafile')}: cannot use {self.ssl_cafile}: {error.strerror}") from None
        try:
            if self.ssl_certfile:
                # Given no password at all, OpenSSL would ask at the terminal.
                context.load_cert_chain(self.ssl_certfile, self.ssl_keyfile, self.ssl_password or "")
        except OSError as error:
            raise InputError(
                f"cannot use the certificate {self.ssl_certfile} with the key in {self.ssl_keyfile or 'that file'}: "
                f"{error.strerror}. Both must be PEM, and an encrypted key needs the right {_named('ssl_password')}"
            ) from None
        return context


def _named(setting: str) -> str:
    return f"--kafka-{setting.replace('_', '-')} (LIVERANK_KAFKA_{setting.upper()})"
