import { TextInput, type TextInputProps } from "@mantine/core";
import { useEffect, useRef, useState } from "react";

import { formatCount } from "@/lib/format";
import { readNumber } from "@/lib/number";

interface NumberFieldProps extends Omit<TextInputProps, "value" | "onChange"> {
  /** A number, or the text if that is empty or no number. */
  value?: number | string;
  onChange: (value: number | string) => void;
  whole?: boolean;
}

/** Takes every key that is typed, and keeps its form from being sent until they make a number. */
export function NumberField(props: NumberFieldProps) {
  const { value = "", onChange, whole = false, error, onBlur, ...input } = props;
  const element = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  const [showsFault, setShowsFault] = useState(false);

  const valueOf = (text: string) => readNumber(text, whole).number ?? text.trim();
  const written = whole && typeof value === "number" ? formatCount(value) : String(value);
  // What was typed stays as it is, unless the form has been given another value since.
  const text = typed !== undefined && String(valueOf(typed)) === String(value) ? typed : written;
  const { fault } = readNumber(text, whole);
  useEffect(() => element.current?.setCustomValidity(fault ?? ""), [fault]);

  return (
    <TextInput
      ref={element}
      inputMode={whole ? "numeric" : "decimal"}
      autoComplete="off"
      value={text}
      error={showsFault && fault ? fault : error}
      onChange={({ currentTarget }) => {
        setTyped(currentTarget.value);
        setShowsFault(false);
        onChange(valueOf(currentTarget.value));
      }}
      onBlur={(event) => {
        setShowsFault(true);
        onBlur?.(event);
      }}
      onInvalid={(event) => {
        if (!fault) return;
        event.preventDefault();
        setShowsFault(true);
        event.currentTarget.focus();
      }}
      {...input}
    />
  );
}
