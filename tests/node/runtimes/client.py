"""Calls over mutual TLS with both urllib and requests, which look for their roots in different variables."""

import http.client
import os
import signal
import ssl
import sys
import time
import urllib.request

import requests

TIMEOUT_SECONDS = 30
PAUSE_SECONDS = 0.5
IDENTITY = (f"{os.environ['TLS_DIR']}/tls.crt", f"{os.environ['TLS_DIR']}/tls.key")


def with_urllib(url: str) -> str:
    context = ssl.create_default_context()
    context.load_cert_chain(*IDENTITY)
    with urllib.request.urlopen(url, context=context, timeout=TIMEOUT_SECONDS) as reply:
        body: bytes = reply.read()
    return body.decode()


def with_requests(url: str) -> str:
    return requests.get(url, cert=IDENTITY, timeout=TIMEOUT_SECONDS).text


def main(urls: list[str]) -> None:
    # Process 1 ignores signals that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    print("started", flush=True)
    while True:
        for url in urls:
            for call in (with_urllib, with_requests):
                try:
                    print("ok", url, call(url), flush=True)
                except (OSError, http.client.HTTPException) as error:
                    print("failed", url, call.__name__, error, flush=True)
        time.sleep(PAUSE_SECONDS)


if __name__ == "__main__":
    main(sys.argv[1:])
