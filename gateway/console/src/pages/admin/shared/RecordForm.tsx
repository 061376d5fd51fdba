import type { ComponentProps } from "react";

import { Form } from "@/components/Form";
import { notifyDone } from "@/components/notify";

import type { DialogProps } from "./dialog";

type RecordFormProps<Values, Result> = ComponentProps<typeof Form<Values, Result>> &
  DialogProps & {
    /** The notification after success. */
    done?: string;
  };

/** A form in a dialog, which closes when the gateway has taken it. */
export function RecordForm<Values, Result>(props: RecordFormProps<Values, Result>) {
  const { close, done, onDone, ...form } = props;
  return (
    <Form
      {...form}
      onCancel={close}
      onDone={(result) => {
        close();
        if (done) notifyDone(done);
        onDone?.(result);
      }}
    />
  );
}
