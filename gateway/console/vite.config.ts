import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";

import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** Writes NAME.br and NAME.gz beside each asset, so that the gateway compresses nothing. */
function precompress(): Plugin {
  // The highest quality takes ten times as long, for a tenth fewer bytes.
  const quality = { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } };
  async function compress(file: string): Promise<void> {
    const content = await readFile(file);
    await writeFile(`${file}.br`, await promisify(brotliCompress)(content, quality));
    await writeFile(`${file}.gz`, await promisify(gzip)(content));
  }
  return {
    name: "precompress",
    async writeBundle({ dir = "dist" }, bundle) {
      const assets = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
      await Promise.all(assets.map((name) => compress(join(dir, name))));
    },
  };
}

export default defineConfig({
  // Relative to the <base> that the gateway writes, so that one build serves any path prefix.
  base: "./",
  plugins: [react(), precompress()],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: { assetsInlineLimit: 0, reportCompressedSize: false, chunkSizeWarningLimit: 800 },
  server: { proxy: { "/api/": process.env.GATEWAY_URL ?? "http://127.0.0.1:8080" } },
});
