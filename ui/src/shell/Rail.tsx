import { FolderOpen, History, Moon, Radio, Sun } from "lucide-react";
import { useLayoutEffect } from "react";

import { Button } from "../parts/Button";
import { useStored } from "../parts/stored";
import { feedsLink, runsLink, useRoute } from "../routes";

const AREAS = [
  { name: "Project", link: "#/", icon: FolderOpen, routes: /^\/(file|data)?$/ },
  { name: "Runs", link: runsLink, icon: History, routes: /^\/runs/ },
  { name: "Feeds", link: feedsLink, icon: Radio, routes: /^\/feed/ },
];

export function Rail() {
  const [route] = useRoute();
  return (
    <nav className="rail" aria-label="Areas">
      <img src="/logo.svg" alt="rowmill" />
      {AREAS.map(({ name, link, icon: Icon, routes }) => (
        <a key={name} href={link} aria-current={routes.test(route) ? "page" : undefined}>
          <Icon />
          {name}
        </a>
      ))}
      <span className="spacer" />
      <ThemeButton />
    </nav>
  );
}

/** The page follows the system until the user chooses. */
function ThemeButton() {
  const [chosen, choose] = useStored<string | null>("theme", null);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen ?? "";
  }, [chosen]);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";
  return (
    <Button icon={isDark ? Sun : Moon} label={`Switch to ${other}`} onClick={() => choose(other)} />
  );
}
