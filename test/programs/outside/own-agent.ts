// The program sends every request through an agent of its own, which counts its connections.
import http from 'node:http';
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function status(url: string): Promise<number> {
  return await new Promise((resolve) =>
    http.get(url, (response) => response.resume().on('end', () => resolve(response.statusCode!))),
  );
}

let connections = 0;
class CountingAgent extends http.Agent {
  override createConnection(...values: Parameters<http.Agent['createConnection']>) {
    connections++;
    return super.createConnection(...values);
  }
}

const { base, stop } = await startServer();
http.globalAgent = new CountingAgent();
for (let n = 0; n < 6; n++) console.log(await status(`${base}/${n}`));
console.log(connections);
stop();
