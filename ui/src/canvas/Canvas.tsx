import { Background, type OnConnect, type OnConnectEnd, ReactFlow, useReactFlow } from "@xyflow/react";
import "@xyflow/react/base.css";
import { MousePointerClick } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { connect, removeSelection } from "../document/actions";
import { select } from "../document/store";
import { EmptyState } from "../kit/EmptyState";
import { ArrowEdge } from "./ArrowEdge";
import { CanvasControls } from "./CanvasControls";
import { StepNode } from "./StepNode";
import { useElements } from "./useElements";
import { FIT, registerCanvas } from "./viewport";
import "./canvas.css";

const nodeTypes = { step: StepNode };
const edgeTypes = { arrow: ArrowEdge };

const onConnect: OnConnect = ({ source, target }) => connect(source, target);

/** An arrow may end anywhere on a step, not only on its handle. */
const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
  const point = "changedTouches" in event ? event.changedTouches[0] : event;
  if (isValid || !fromHandle || !point) return;
  const other = document.elementFromPoint(point.clientX, point.clientY)?.closest<HTMLElement>("[data-step]")
    ?.dataset.step;
  if (other === undefined) return;
  if (fromHandle.type === "source") connect(fromHandle.nodeId, other);
  else connect(other, fromHandle.nodeId);
};

export function Canvas() {
  const elements = useElements();
  const flow = useReactFlow();
  const element = useRef<HTMLDivElement>(null);
  // On an empty canvas the fit would wait for the first step, and move it from under the pointer.
  const [fitAtStart] = useState(elements.nodes.length > 0);

  useEffect(() => {
    registerCanvas(element.current && { flow, element: element.current });
    return () => registerCanvas(null);
  }, [flow]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Delete" || event.key === "Backspace") {
      removeSelection();
      element.current?.focus();
    } else if (event.key === "Escape") {
      select({});
    } else if (event.key === "a" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      select({ steps: elements.nodes.map(({ id }) => id) });
    }
  };

  return (
    <div ref={element} className="canvas" role="region" aria-label="Canvas" tabIndex={-1} onKeyDown={onKeyDown}>
      <ReactFlow
        {...elements}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onConnect={onConnect}
        onConnectEnd={onConnectEnd}
        fitView={fitAtStart}
        fitViewOptions={FIT}
        minZoom={0.15}
        maxZoom={1.75}
        connectionRadius={28}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        elevateEdgesOnSelect={false}
      >
        <Background gap={20} size={2} color="var(--canvas-dot)" bgColor="var(--canvas)" />
        <CanvasControls />
      </ReactFlow>
      {elements.nodes.length === 0 && (
        <div className="canvas-hint">
          <EmptyState icon={MousePointerClick} title="Drag a step here to begin">
            Start with one that reads data. Then draw an arrow from the dot on its right to the next step.
          </EmptyState>
        </div>
      )}
    </div>
  );
}
