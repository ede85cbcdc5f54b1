import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../src/rowmill/web/page",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The server's content policy admits no data: address.
    chunkSizeWarningLimit: 2000, // The page comes from this machine.
    reportCompressedSize: false,
    license: { fileName: "licences.md" },
  },
});
