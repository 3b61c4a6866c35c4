import { useEffect, useEffectEvent, useRef, useState } from "react";
import { asApiError } from "./call";
import type { ApiError } from "./generated";

type Answer<T> = { key: string | null; data?: T; error?: ApiError };

/**
 * Loads whenever `key` changes (null: load nothing), and keeps the last answer until the next arrives.
 * Every load but the first waits `delay` ms, so that typing does not start one per key.
 */
export function useQuery<T>(key: string | null, load: (signal: AbortSignal) => Promise<T>, delay = 0) {
  const [answer, setAnswer] = useState<Answer<T>>({ key: null });
  const start = useEffectEvent(load);
  const first = useRef(true);

  useEffect(() => {
    if (key === null) return;
    const controller = new AbortController();
    const settle = (result: Omit<Answer<T>, "key">) => {
      if (!controller.signal.aborted) setAnswer({ key, ...result });
    };
    const begin = () => {
      first.current = false;
      start(controller.signal).then(
        (data) => settle({ data }),
        (error: unknown) => settle({ error: asApiError(error) }),
      );
    };
    const timer = setTimeout(begin, first.current ? 0 : delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key, delay]);

  return { data: answer.data, error: answer.error, loading: key !== null && answer.key !== key };
}
