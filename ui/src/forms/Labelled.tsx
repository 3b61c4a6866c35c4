import type { ReactNode } from "react";
import type { Problem } from "../api/generated";
import { SettingProblems } from "./Fixes";
import "./fields.css";

type Props = {
  label: string;
  /** Of its setting, or of several with spaces between. */
  path?: string;
  help?: string;
  required?: boolean;
  /** Puts the control beside its label, as a switch is. */
  inline?: boolean;
  /** A button at the end of the label. */
  action?: ReactNode;
  problems?: Problem[];
  children: ReactNode;
};

/** A pointer to a page of the manual, which the editor cannot open. */
const LINK = /\s*See \[[^\]]+\]\([^)]+\)\./g;

/** Help comes from doc comments: their line breaks mean nothing, and backticks mark code. */
function Help({ text }: { text: string }) {
  return (
    <p className="field-help">
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </p>
  );
}

export function Labelled({ label, path, help: whole, required, inline, action, problems = [], children }: Props) {
  const help = whole?.replace(LINK, "");
  const isInCure = problems.some(({ cure }) => help && cure?.toLowerCase().endsWith(help.toLowerCase()));
  return (
    <div className="field" data-setting={path}>
      <div className="field-label" title={help}>
        <span className="grow">{label}</span>
        {required && <span className="field-required">Required</span>}
        {action}
        {inline && children}
      </div>
      {!inline && children}
      <SettingProblems problems={problems} />
      {help && !isInCure && <Help text={help} />}
    </div>
  );
}
