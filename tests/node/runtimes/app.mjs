// Serves and calls over mutual TLS. It reads its own certificate and its callers' roots, and leaves callees to the runtime.

import { readFileSync } from "node:fs";
import { createServer, get } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const PORT = 8443;
const TIMEOUT_MILLIS = 30_000;
const PAUSE_MILLIS = 250;

const identity = {
  cert: readFileSync(`${process.env.TLS_DIR}/tls.crt`),
  key: readFileSync(`${process.env.TLS_DIR}/tls.key`),
};

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
function answer(request, response) {
  const socket = /** @type {import("node:tls").TLSSocket} */ (request.socket);
  // A client that kept the connection would make no handshake, and could use it just as it times out.
  response.setHeader("Connection", "close");
  response.end(`CN=${socket.getPeerCertificate().subject.CN}`);
}

/**
 * @param {string} url
 * @returns {Promise<string>}
 */
function call(url) {
  return new Promise((resolve, reject) => {
    // With no agent, each call makes a connection and a full handshake of its own.
    const options = { ...identity, agent: false, signal: AbortSignal.timeout(TIMEOUT_MILLIS) };
    get(url, options, (response) => resolve(text(response))).on("error", reject);
  });
}

/** @param {string} url */
async function keepCalling(url) {
  for (;;) {
    try {
      console.log(`ok ${url} ${await call(url)}`);
    } catch (error) {
      console.log(`failed ${url} ${error}`);
    }
    await sleep(PAUSE_MILLIS);
  }
}

// Process 1 ignores signals that it has no handler for.
process.on("SIGTERM", () => process.exit(0));
console.log("started");
const callers = readFileSync(`${process.env.TRUST_DIR}/callers.crt`);
createServer({ ...identity, ca: callers, requestCert: true }, answer).listen(PORT);
await Promise.all(process.argv.slice(2).map(keepCalling));
