import { notifications } from "@mantine/notifications";

import { messageOf } from "@/api/error";

export function notifyDone(message: string): void {
  notifications.show({ color: "teal", message, role: "status" });
}

export function notifyError(error: unknown): void {
  notifications.show({ color: "red", message: messageOf(error), autoClose: 10_000 });
}
