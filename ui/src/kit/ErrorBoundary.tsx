import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "./Button";
import { EmptyState } from "./EmptyState";

type State = { message: string | null };

/** Keeps a fault in one pane from taking down the window, and unsaved work with it. */
export class ErrorBoundary extends Component<{ children: ReactNode }, State> {
  state: State = { message: null };

  static getDerivedStateFromError(error: unknown): State {
    return { message: String(error) };
  }

  render() {
    if (this.state.message === null) return this.props.children;
    const retry = <Button onClick={() => this.setState({ message: null })}>Try again</Button>;
    return (
      <EmptyState icon={TriangleAlert} title="This could not be shown" action={retry}>
        {this.state.message}
      </EmptyState>
    );
  }
}
