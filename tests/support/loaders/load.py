"""Asks OpenSSL whether it loads files of roots. Each line of the input is one, in base64."""

import base64
import ssl
import sys
import tempfile

for line in sys.stdin:
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(base64.b64decode(line))
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file.name)
            print("ok")
        except ssl.SSLError as failure:
            print(failure)
