import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A webhook on loopback. `url` keeps the events of the alerts that it gets, and `broken` answers with an error. */
export async function startWebhook() {
  const events: string[] = [];
  const server = createServer(async (request, response) => {
    const { event } = (await json(request)) as { event: string };
    if (request.url === "/") events.push(event);
    response.writeHead(request.url === "/" ? 200 : 503).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { url, broken: `${url}broken`, events };
}
