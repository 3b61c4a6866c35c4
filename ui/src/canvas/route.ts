import { type EdgeProps, getBezierPath, getSmoothStepPath } from "@xyflow/react";

type Ends = Pick<EdgeProps, "sourceX" | "sourceY" | "sourcePosition" | "targetX" | "targetY" | "targetPosition">;

export const HEAD = 7;

/** The paths of an arrow's line and of its head, and the middle of the line. */
export function routeOf({ sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition }: Ends) {
  const line = { sourceX, sourceY, sourcePosition, targetX: targetX - HEAD, targetY, targetPosition };
  // A curve that has to turn back would cut through the steps at its ends.
  const [path, x, y] = targetX < sourceX ? getSmoothStepPath({ ...line, borderRadius: 12 }) : getBezierPath(line);
  return { path, head: `M${targetX} ${targetY}l${-HEAD} -4v8z`, x, y };
}
