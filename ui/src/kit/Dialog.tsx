import * as Radix from "@radix-ui/react-dialog";
import type { ReactNode } from "react";

type Props = { title: string; description: string; onClose: () => void; children: ReactNode };

export function Dialog({ title, description, onClose, children }: Props) {
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="scrim" />
        <Radix.Content className="dialog">
          <Radix.Title>{title}</Radix.Title>
          <Radix.Description className="dialog-description">{description}</Radix.Description>
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
