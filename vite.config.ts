import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  root: "ui",
  plugins: [react()],
  build: {
    // The content security policy allows no fonts as data: URLs.
    assetsInlineLimit: 0,
    // The bundle is read from the program itself, never over a network.
    chunkSizeWarningLimit: 2000,
    // A dependency carries a directive for the React Compiler, which means nothing in a bundle.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
