import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { startGateway } from "./gateway";
import { startRegistry } from "./registry";
import { seed } from "./seed";

/** Runs once before all tests, and returns what undoes it. */
export default async function setup(): Promise<() => Promise<void>> {
  const undo: (() => unknown)[] = [];
  async function tearDown(): Promise<void> {
    for (const step of undo.toReversed()) await step();
  }
  try {
    const folder = await mkdtemp(join(tmpdir(), "console-"));
    undo.push(() => rm(folder, { recursive: true, force: true }));
    // Under root, PostgreSQL runs as another user.
    await chmod(folder, 0o755);
    const registry = await startRegistry();
    undo.push(registry.stop);
    const gateway = await startGateway(folder, registry.origin);
    undo.push(gateway.stop);
    process.env.TEST_GATEWAY_URL = gateway.url;
    process.env.TEST_REGISTRY_URL = registry.origin;
    process.env.TEST_FEEDS_DIR = join(folder, "feeds");
    await seed();
  } catch (error) {
    await tearDown();
    throw error;
  }
  return tearDown;
}
