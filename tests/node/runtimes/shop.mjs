// The front of a shop, and its scheduled job. Neither retries, and both leave their connections to Node's default agent.
//
//   shop.mjs serve [URL]    answers each request, after it has posted the same path to URL
//   shop.mjs report URL     posts a few orders to URL, and ends

import { readFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { hostname } from "node:os";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const ORDERS_IN_A_REPORT = 20;
const [mode, callee] = process.argv.slice(2);
const own = {
  cert: readFileSync(`${process.env.TLS_DIR}/tls.crt`),
  key: readFileSync(`${process.env.TLS_DIR}/tls.key`),
};

/** @param {string} path */
async function post(path) {
  /** @type {import("node:http").IncomingMessage} */
  const reply = await new Promise((resolve, reject) => {
    const call = request(`${callee}${path}`, { ...own, method: "POST" }, resolve);
    call.on("error", reject).end();
  });
  const body = await text(reply);
  if (reply.statusCode !== 200) throw new Error(`${reply.statusCode} ${body}`);
}

if (mode === "report") {
  for (let order = 0; order < ORDERS_IN_A_REPORT; order++) {
    await post(`/orders/${hostname()}-${order}`);
    await sleep(1000);
  }
} else {
  const server = createServer(own, async (incoming, reply) => {
    try {
      if (callee) await post(incoming.url ?? "/");
    } catch (error) {
      reply.statusCode = 502;
      reply.write(`${hostname()}: ${error}`);
    }
    reply.end();
  }).listen(8443);
  process.on("SIGTERM", () => server.close(() => process.exit(0)));
}
