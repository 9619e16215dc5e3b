// Calls a URL several times a second, with no retries, and counts the calls that fail.

import { readFileSync } from "node:fs";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

async function call() {
  // The roots change while this program runs, so it reads them for each call.
  const options = { ca: readFileSync("/roots/ca.crt"), agent: false, signal: AbortSignal.timeout(10_000) };
  const response = await new Promise((resolve, reject) => get(process.argv[2], options, resolve).on("error", reject));
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(body);
  return body;
}

process.on("SIGTERM", () => process.exit());

// The count starts once the apps are up.
for (;;) {
  try {
    await call();
    break;
  } catch (error) {
    console.log(`No answer yet. ${error}`);
    await sleep(1000);
  }
}

for (let calls = 1, failed = 0; ; calls++) {
  const answer = await call().catch((error) => {
    failed++;
    return error;
  });
  console.log(`${calls} calls, ${failed} failed. ${answer}`);
  await sleep(200);
}
