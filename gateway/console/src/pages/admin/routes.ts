import type { Section } from "@/shell/navigation";

export const adminSections: Section[] = [];
