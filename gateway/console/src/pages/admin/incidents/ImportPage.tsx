import { Button, Checkbox, FileButton, Select, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { FileUp } from "lucide-react";
import { useRef, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";

import { api, bodyOf } from "@/api/client";
import { Form } from "@/components/Form";
import { notifyDone, notifyError } from "@/components/notify";
import { Page } from "@/components/Page";
import { type Ecosystem, ECOSYSTEM_OPTIONS } from "@/lib/ecosystems";
import { plural } from "@/lib/format";
import { useCanEdit } from "@/session/session";

import { Fields, Row } from "../shared/inputs";
import { BACK, incidentPath } from "./incident";
import { type ImportResult, Preview } from "./Preview";

interface Values {
  name: string;
  ecosystem: Ecosystem | null;
  text: string;
  allVersions: boolean;
}

const EXAMPLE = "widget@1.0.1\n@acme/gadget@2.3.0, 2.3.1\npkg:pypi/gizmo@0.4";

function send(values: Values, dryRun: boolean): Promise<ImportResult> {
  return bodyOf(api.POST("/api/admin/malicious-packages/import", { body: { ...values, dryRun } }));
}

/** Unlike `File.text`, a `FileReader` heeds the byte order mark of Excel's UTF-16. */
function readText(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsText(file);
  });
}

export default function ImportPage() {
  const navigate = useNavigate();
  const canEdit = useCanEdit();
  const [search] = useSearchParams();
  const addingTo = search.get("name");
  const form = useForm<Values>({
    initialValues: { name: addingTo ?? "", ecosystem: null, text: "", allVersions: false },
  });
  const [previewed, setPreviewed] = useState<{ of: string; result: ImportResult }>();
  const resetFile = useRef<() => void>(null);

  async function preview(values: Values) {
    setPreviewed({ of: JSON.stringify(values), result: await send(values, true) });
    return false;
  }
  async function block() {
    const { incident, added } = await send(form.values, false);
    notifyDone(
      added > 0 ? `${plural(added, "entry is", "entries are")} blocked.` : "Nothing was new.",
    );
    if (incident) await navigate(incidentPath(incident.id), { replace: true });
  }
  function upload(file: File | null) {
    if (file) readText(file).then((text) => form.setFieldValue("text", text), notifyError);
    resetFile.current?.();
  }

  return (
    <Page
      title={addingTo ? "Add to an incident" : "Import a list"}
      description={
        canEdit
          ? "Paste it as it was published: lines, CSV, a Markdown table, package URLs or OSV JSON. Nothing is blocked until you confirm the preview."
          : "Only Security can import a list."
      }
      back={BACK}
    >
      <Form
        form={form}
        submit={preview}
        submitLabel="Preview"
        readOnly={!canEdit}
        actions={
          canEdit && (
            <FileButton
              onChange={upload}
              resetRef={resetFile}
              inputProps={{ "aria-label": "File" }}
            >
              {(props) => (
                <Button variant="default" leftSection={<FileUp size={16} />} {...props}>
                  Choose a file
                </Button>
              )}
            </FileButton>
          )
        }
      >
        <Fields readOnly={!canEdit}>
          <Row>
            <TextInput
              label="Incident"
              description="A name that is in use adds to that incident."
              required
              {...form.getInputProps("name")}
            />
            <Select
              label="Ecosystem"
              description="For lines that do not name their own."
              clearable
              data={ECOSYSTEM_OPTIONS}
              {...form.getInputProps("ecosystem")}
            />
          </Row>
          <Textarea
            label="List"
            required
            rows={10}
            resize="vertical"
            spellCheck={false}
            placeholder={EXAMPLE}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
            {...form.getInputProps("text")}
          />
          <Checkbox
            label="Block every version of a name that comes without one"
            {...form.getInputProps("allVersions", { type: "checkbox" })}
          />
        </Fields>
      </Form>
      {previewed?.of === JSON.stringify(form.values) && (
        <Preview result={previewed.result} block={block} />
      )}
    </Page>
  );
}
