// Answers each request with what api says. It names no root: `trust.runtime` has told Node where they are.

import { readFileSync } from "node:fs";
import { createServer, get } from "node:https";

const { TLS_DIR, API_URL } = process.env;
const own = { cert: readFileSync(`${TLS_DIR}/tls.crt`), key: readFileSync(`${TLS_DIR}/tls.key`) };

const server = createServer(own, (_request, response) => {
  // With no agent, every call makes a new connection, and so a new handshake.
  const call = get(`${API_URL}/`, { ...own, agent: false }, (answer) => answer.pipe(response));
  call.on("error", (error) => response.writeHead(502).end(`api: ${error.message}`));
});
server.listen(8080);
process.on("SIGTERM", () => server.close());
