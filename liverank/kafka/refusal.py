"""Finds out why no broker could be used. aiokafka logs the cause, and says only that it could not bootstrap."""

import asyncio
import ssl
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError
from aiokafka.protocol.metadata import MetadataRequest

from liverank.errors import RefusedError, UnavailableError

PATIENCE_S = 3


async def explain(brokers: list[str], options: dict[str, Any]) -> UnavailableError | None:
    """None if they are simply not there, or answer now."""
    found = await asyncio.gather(*(_try(host, port, options) for host, port, _ in collect_hosts(brokers)))
    return max(found, key=lambda error: (isinstance(error, RefusedError), error is not None))


async def _try(host: str, port: int, options: dict[str, Any]) -> UnavailableError | None:
    broker = f"Kafka at {host}:{port}"
    try:
        async with asyncio.timeout(PATIENCE_S):
            connection = await create_conn(host, port, **options)
            try:
                await connection.send(MetadataRequest([]))
            finally:
                connection.close()
    except ssl.SSLCertVerificationError as error:
        return RefusedError(
            f"{broker} has a certificate that cannot be trusted ({error.verify_message.rstrip('.')}). "
            "It must bear that host's name, and come from the authority in --kafka-ssl-cafile or one of the system's"
        )
    except SaslAuthenticationFailed:
        return RefusedError(f"{broker} refused the user name or the password, by {options['sasl_mechanism']}")
    except UnsupportedSaslMechanismError:
        return RefusedError(f"{broker} does not offer {options['sasl_mechanism']}: check --kafka-sasl-mechanism")
    except (KafkaError, ssl.SSLError, ConnectionResetError):
        # A broker that is starting or stopping does the same, so this may pass.
        return UnavailableError(
            f"{broker} hung up. If it is running, check that it speaks {options['security_protocol']} on that port "
            "(--kafka-security-protocol), and whether it wants a client's certificate (--kafka-ssl-certfile)"
        )
    except OSError:
        pass
    return None
