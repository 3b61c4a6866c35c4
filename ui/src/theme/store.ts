import { create } from "zustand";
import { recall, remember } from "../kit/preferences";

export type Theme = "system" | "light" | "dark";

const systemDark = window.matchMedia("(prefers-color-scheme: dark)");
const stored = recall("theme");

export const useTheme = create<{ theme: Theme }>(() => ({
  theme: stored === "light" || stored === "dark" ? stored : "system",
}));

function apply() {
  const { theme } = useTheme.getState();
  const system = systemDark.matches ? "dark" : "light";
  document.documentElement.dataset.theme = theme === "system" ? system : theme;
}

export function setTheme(theme: Theme) {
  remember("theme", theme);
  useTheme.setState({ theme });
  apply();
}

export function startTheme() {
  apply();
  systemDark.addEventListener("change", apply);
}
