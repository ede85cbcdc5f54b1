import "./style.css";
import "./parts/parts.css";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";

import { takeToken } from "./api";
import { useRoute } from "./routes";
import { Shell } from "./shell/Shell";

// The server is on this machine, so it is there with no network, and a second try gains nothing.
const client = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

takeToken();
createRoot(document.getElementById("page") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={client}>
      <Router hook={useRoute}>
        <Shell />
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
