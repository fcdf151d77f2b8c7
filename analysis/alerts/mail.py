"""Sending e-mail. Apprise reads the address and writes the message, but its own sending hides why it failed."""

import smtplib
import socket
import ssl
from collections.abc import Callable
from contextlib import closing, suppress

from apprise import AppriseAttachment, NotifyFormat
from apprise.conversion import convert_between
from apprise.plugins.email import NotifyEmail

# The first class that matches gives the message, so subclasses come first.
_CAUSES: list[tuple[type[OSError], str]] = [
    (smtplib.SMTPAuthenticationError, "The mail server refused the user name or password."),
    (smtplib.SMTPSenderRefused, "The mail server refused the sender. Check from= and the sign-in."),
    (smtplib.SMTPNotSupportedError, "The mail server does not offer the encryption or sign-in asked for. Check mode=."),
    (smtplib.SMTPServerDisconnected, "The mail server hung up. Check its port and mode=."),
    (smtplib.SMTPException, "The mail server refused the connection."),
    (ssl.SSLCertVerificationError, "The mail server's certificate is not trusted, or is for another name."),
    (ssl.SSLError, "No encrypted connection could be agreed. Check the port and mode=."),
    (socket.gaierror, "The mail server's name was not found. Check smtp=."),
    (OSError, "Could not connect to the mail server. Check smtp= and the port."),
]


def send(
    service: NotifyEmail, title: str, body: str, attached: AppriseAttachment | None, censor: Callable[[str], str]
) -> str:
    """Send to each recipient that lacks the message. Returns what went wrong, if anything did."""
    refused: dict[str, tuple[int, bytes | str]] = {}
    try:
        with closing(_connect(service)) as smtp:
            _greet(smtp, service)
            for addresses, message in _messages(service, title, body, attached):
                wanted = [each for each in addresses if not (service.is_delivered(each) or each in refused)]
                try:
                    refused |= smtp.sendmail(service.from_addr[1], wanted, message) if wanted else {}
                except smtplib.SMTPRecipientsRefused as error:
                    refused |= error.recipients
                except smtplib.SMTPDataError as error:
                    refused |= dict.fromkeys(wanted, (error.smtp_code, error.smtp_error))
                if smtp.sock is None:  # the server closed the session before it had the message
                    break
                for address in set(wanted) - set(refused):
                    service.mark_delivered(address)
            with suppress(OSError):  # the mail has been accepted, even if QUIT fails
                smtp.quit()
    except UnicodeEncodeError:  # smtplib speaks ASCII only
        return "The user name, the password and the addresses must be plain ASCII."
    except OSError as error:
        cause = next(cause for kind, cause in _CAUSES if isinstance(error, kind))
        if isinstance(error, smtplib.SMTPResponseException):
            return f"{cause} It said: {censor(_answer(error.smtp_code, error.smtp_error))}"
        return f"{cause} {error.strerror}." if type(error).__module__ == "builtins" and error.strerror else cause
    return " ".join(f"The mail server refused {who}: {censor(_answer(*why))}" for who, why in refused.items())


def _connect(service: NotifyEmail) -> smtplib.SMTP:
    host, port, timeout = service.smtp_host, service.port, service.socket_read_timeout
    if service.secure_mode == "ssl":
        return smtplib.SMTP_SSL(host, port, timeout=timeout, context=_tls(service))
    return smtplib.SMTP(host, port, timeout=timeout)


def _greet(smtp: smtplib.SMTP, service: NotifyEmail) -> None:
    if service.secure_mode not in ("ssl", "insecure"):
        smtp.starttls(context=_tls(service))
    if service.user and service.password:
        smtp.login(service.user, service.password)


def _tls(service: NotifyEmail) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not service.verify_certificate:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _messages(
    service: NotifyEmail, title: str, body: str, attached: AppriseAttachment | None
) -> list[tuple[list[str], str]]:
    options = ("from_addr", "cc", "bcc", "reply_to", "smtp_host", "headers", "names", "pgp", "pgp_mode", "tzinfo")
    form = service.resolve_format(NotifyFormat.TEXT)
    messages = service.prepare_emails(
        subject=title,
        body=convert_between(NotifyFormat.TEXT, form, body),
        notify_format=form,
        to=service.targets,
        attach=attached,
        **{name: getattr(service, name) for name in options},
    )
    return [(message.to_addrs, message.body) for message in messages]


def _answer(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return " ".join([str(code), *words.split()]).rstrip(".") + "."
