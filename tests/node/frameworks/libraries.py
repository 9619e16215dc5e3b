"""Calls each address in $URLS with requests, httpx and botocore, none of which is told where its roots are."""

import os
import time

import botocore.config
import botocore.exceptions
import botocore.session
import httpx
import requests

IDENTITY = (f"{os.environ['TLS_DIR']}/tls.crt", f"{os.environ['TLS_DIR']}/tls.key")


def with_requests(url: str) -> str:
    return requests.get(url, cert=IDENTITY, timeout=30).text


def with_httpx(url: str) -> str:
    context = httpx.create_ssl_context()
    context.load_cert_chain(*IDENTITY)
    return str(httpx.get(url, verify=context, timeout=30).text)


def with_botocore(url: str) -> str:
    # Unsigned, it looks for no credentials.
    config = botocore.config.Config(signature_version=botocore.UNSIGNED, client_cert=IDENTITY)
    client = botocore.session.get_session().create_client("s3", "us-east-1", endpoint_url=url, config=config)
    return str(client.get_object(Bucket="bucket", Key="key")["Body"].read().decode())


def main() -> None:
    print("started", flush=True)
    while True:
        for url in os.environ["URLS"].split():
            for call in (with_requests, with_httpx, with_botocore):
                try:
                    print("ok", url, call(url), flush=True)
                except (OSError, httpx.HTTPError, botocore.exceptions.BotoCoreError) as error:
                    print("failed", url, call.__name__, error, flush=True)
        time.sleep(1)


if __name__ == "__main__":
    main()
