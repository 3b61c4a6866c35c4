import * as Tooltip from "@radix-ui/react-tooltip";
import type { ReactElement } from "react";

type Props = { text: string; side?: "top" | "right" | "bottom"; children: ReactElement };

export function Tip({ text, side = "bottom", children }: Props) {
  return (
    <Tooltip.Root disableHoverableContent>
      {/* Hover only: focus returning from a menu or dialog would otherwise leave a tip hanging. */}
      <Tooltip.Trigger asChild onFocus={(event) => event.preventDefault()}>
        {children}
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className="tooltip" side={side} sideOffset={6} collisionPadding={8}>
          {text}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
