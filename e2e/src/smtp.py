"""Runs aiosmtpd on loopback, and writes each mail that it accepts as a line of JSON."""

import asyncio
import email.policy
import json
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

port, encryption, certificate, key, username, password, mailbox = sys.argv[1:]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain(certificate, key)


class Handler:
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail = {
            "recipients": envelope.rcpt_tos,
            "headers": {name.lower(): str(value) for name, value in message.items()},
            "body": message.get_content(),
        }
        with open(mailbox, "a") as file:
            file.write(json.dumps(mail) + "\n")
        return "250 OK"


def authenticate(server, session, envelope, mechanism, given):
    is_right = (given.login.decode(), given.password.decode()) == (username, password)
    return AuthResult(success=is_right, handled=False)


def connection():
    starttls = encryption == "starttls"
    return SMTP(
        Handler(),
        hostname="localhost",
        tls_context=tls if starttls else None,
        require_starttls=starttls,
        authenticator=authenticate,
        auth_required=encryption != "none",
        # aiosmtpd counts only STARTTLS as TLS.
        auth_require_tls=starttls,
    )


async def serve():
    wrapper = tls if encryption == "tls" else None
    loop = asyncio.get_running_loop()
    server = await loop.create_server(connection, "127.0.0.1", int(port), ssl=wrapper)
    await server.serve_forever()


asyncio.run(serve())
