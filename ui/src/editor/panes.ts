import { create } from "zustand";
import { recall, remember } from "../kit/preferences";

export type ResultsTab = "preview" | "sql" | "problems" | "runs";

type Panes = { tab: ResultsTab; resultsHeight: number; settingsWidth: number };

export const usePanes = create<Panes>(() => ({
  tab: "preview",
  resultsHeight: Number(recall("resultsHeight")) || Math.round(window.innerHeight * 0.33),
  settingsWidth: Number(recall("settingsWidth")) || (window.innerWidth >= 1600 ? 460 : 384),
}));

export const showTab = (tab: ResultsTab) => usePanes.setState({ tab });

export function resizePane(pane: "resultsHeight" | "settingsWidth", size: number) {
  remember(pane, String(size));
  usePanes.setState({ [pane]: size });
}
