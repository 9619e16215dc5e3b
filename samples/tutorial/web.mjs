// Answers each request with what api says. It names no root: `trust.runtime` has told Node where they are.

import { readFileSync } from "node:fs";
import { createServer, get } from "node:https";

const { TLS_DIR, API_URL } = process.env;
const own = { cert: readFileSync(`${TLS_DIR}/tls.crt`), key: readFileSync(`${TLS_DIR}/tls.key`) };

const server = createServer(own, (_request, response) => {
  const call = get(`${API_URL}/`, own, (answer) => answer.pipe(response));
  call.on("error", (error) => response.writeHead(502).end(`api: ${error.message}`));
});
// A connection that stayed open could lose a request when this pod stops.
server.maxRequestsPerSocket = 1;
server.listen(8080);
process.on("SIGTERM", () => server.close());
