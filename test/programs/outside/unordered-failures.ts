// A request that fails reaches its caller with its cause.
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function load(url: string): Promise<string> {
  return (await fetch(url)).text();
}

const closed = await startServer();
closed.stop();
for (let n = 0; n < 4; n++) {
  try {
    await load(`${closed.base}/${n}`);
  } catch (error) {
    const { name, message, cause } = error as Error & { cause: { code: string; syscall: string } };
    console.log(name, message, cause.code, cause.syscall, cause instanceof Error);
  }
}
