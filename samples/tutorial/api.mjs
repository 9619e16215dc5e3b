// Demands a certificate from each caller, and greets it by the name in that certificate.

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const { TLS_DIR, TRUST_DIR } = process.env;
const own = { cert: readFileSync(`${TLS_DIR}/tls.crt`), key: readFileSync(`${TLS_DIR}/tls.key`) };
const callers = readFileSync(`${TRUST_DIR}/callers.crt`);
const fingerprint = new X509Certificate(own.cert).fingerprint256.replaceAll(":", "").slice(0, 16).toLowerCase();

const server = createServer({ ...own, ca: callers, requestCert: true }, (request, response) => {
  const caller = /** @type {import("node:tls").TLSSocket} */ (request.socket).getPeerCertificate();
  response.end(`Hello ${caller.subject.CN}, this is api with certificate ${fingerprint}`);
});
// A connection that stayed open could lose a request when this pod stops.
server.maxRequestsPerSocket = 1;
server.listen(8080);
process.on("SIGTERM", () => server.close());
