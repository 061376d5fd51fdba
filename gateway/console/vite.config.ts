import { fileURLToPath } from "node:url";

import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative to the <base> that the gateway writes, so that one build serves any path prefix.
  base: "./",
  plugins: [react()],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: { assetsInlineLimit: 0, reportCompressedSize: false },
  server: { proxy: { "/api/": process.env.GATEWAY_URL ?? "http://127.0.0.1:8080" } },
});
