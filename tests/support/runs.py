"""A small project on disk, and real mail and web servers on loopback."""

import asyncio
import email
import email.policy
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
from aiosmtpd.controller import Controller

from reportgen.report.language import Language
from reportgen.report.sections.changes import change_sentences
from reportgen.report.sections.context import Context
from reportgen.runs.archive.store import Archive
from reportgen.spec import load_spec

MODELS = """
[[model]]
name = "Short"
formula = "y ~ x"
[[model]]
name = "Long"
formula = "y ~ x + z"
"""
MAIL = '[delivery]\nto = "reader@example.org"\nsender = "reports@example.org"\n'
HOOK = '[delivery]\nwebhook_env = "HOOK"\n'
WEEKLY = '[schedule]\ncron = "0 7 * * MON"\nformats = "json"\n'


def sample(rows=60, slope=2.0):
    """A longer sample begins with the rows of a shorter one."""
    x, z, noise = np.random.default_rng(0).normal(size=(rows, 3)).round(4).T
    y = (1 + slope * x + z + noise).round(4)
    return pd.DataFrame({"t": np.arange(1, rows + 1), "y": y, "x": x, "z": z})


@dataclass
class Project:
    folder: Path
    name: str = "study"

    @classmethod
    def make(cls, folder, tables="[history]", *, top="", data="", frame=None, name="study"):
        project = cls(folder, name)
        folder.mkdir(parents=True, exist_ok=True)
        project.write_spec(tables, top=top, data=data)
        project.write_data(sample() if frame is None else frame)
        return project

    @property
    def path(self):
        return self.folder / f"{self.name}.toml"

    @property
    def data(self):
        return self.folder / f"{self.name}.csv"

    @property
    def out(self):
        return self.folder / "reports"

    @property
    def archive(self):
        return Archive.of(load_spec(self.path), self.name)

    def write_spec(self, tables, *, top="", data="", models=MODELS):
        text = f"{top}\n[data]\npath = {json.dumps(self.data.name)}\n{data}\n{models}\n{tables}\n"
        self.path.write_text(text, encoding="utf-8")

    def write_data(self, frame, age=60):
        """Dated in the past, so that a scheduled run does not wait for a writer."""
        frame.to_csv(self.data, index=False)
        os.utime(self.data, (time.time() - age,) * 2)

    def run(self, formats=("json",), **options):
        from reportgen.runs.job import run_job

        spec = load_spec(self.path)
        return run_job(spec, out=self.out, stem=self.name, formats=formats, **options)

    def result(self, name=None):
        return json.loads((self.out / f"{name or self.name}.json").read_bytes())

    def codes(self, severity):
        return [f["code"] for f in self.result()["findings"] if f["severity"] == severity]

    def changes(self):
        """Runs, and gives the sentences of the report's section on changes."""
        report = self.run().report
        say = Language(report.spec.language)
        return change_sentences(Context(report.analysis, report.spec, say))

    def statuses(self):
        return [record.status for record in self.archive.records()][::-1]


def command(*arguments):
    return [sys.executable, "-m", "reportgen", *map(str, arguments)]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def certificate(folder):
    """A self-signed certificate for 127.0.0.1, and a server context that presents it."""
    key, public = folder / "key.pem", folder / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", public]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, key)
    return public, context


class Mailbox:
    def __init__(self):
        self.port = 0
        self.messages = []
        self.recipients = []
        self.refusals = {}
        """The reply to give for an address."""
        self.delay = 0
        """Seconds between taking a body and saying so."""

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        self.recipients.append(envelope.rcpt_tos)
        await asyncio.sleep(self.delay)
        return "250 OK"

    def take(self):
        """The texts since the last call, which begin with their subjects, by recipient."""
        mails = {}
        for message, recipients in zip(self.messages, self.recipients, strict=True):
            text = message.get_body().get_content().replace("\r\n", "\n")
            for address in recipients:
                mails.setdefault(address.partition("@")[0], []).append(text)
        self.messages.clear()
        self.recipients.clear()
        return mails


@contextmanager
def mail_server(**options):
    box = Mailbox()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        box.port = probe.getsockname()[1]
    controller = Controller(box, hostname="127.0.0.1", port=box.port, ready_timeout=30, **options)
    controller.start()
    try:
        yield box
    finally:
        controller.stop()


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.path)
        status = self.server.answers.pop(0) if self.server.answers else 200
        if status == 200:
            self.server.received.append(json.loads(body or "{}"))
        time.sleep(self.server.delay)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@contextmanager
def web_server(tls=None):
    """`answers` are the statuses to give before answering 200."""
    with HTTPServer(("127.0.0.1", 0), _Hook) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.received, server.answers = [], [], []
        server.delay = 0
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/token-s3cret"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
