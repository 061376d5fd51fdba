//! OpenTelemetry's standard variables. The library reads most of them, but passes over a wrong
//! value in silence, so those that decide whether and how much is sent are checked here.

use std::time::Duration;

use url::Url;

use crate::InvalidSetting;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const TRACES_ENDPOINT: &str = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT";
const EXPORTER: &str = "OTEL_TRACES_EXPORTER";
const SAMPLER: &str = "OTEL_TRACES_SAMPLER";
const SAMPLER_ARG: &str = "OTEL_TRACES_SAMPLER_ARG";
/// For `OTEL_TRACES_EXPORTER=otlp` alone.
const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct TraceSettings {
    pub endpoint: Url,
    pub timeout: Duration,
}

/// Gives a variable's value. An empty one counts as not set.
struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl TraceSettings {
    /// `None` if traces are not asked for.
    pub fn read(lookup: &dyn Fn(&str) -> Option<String>) -> Result<Option<Self>, InvalidSetting> {
        let variables = Variables(lookup);
        if !variables.ask_for_traces()? {
            return Ok(None);
        }
        if let Some((name, protocol)) = variables.of_exporter("PROTOCOL")
            && !protocol.eq_ignore_ascii_case("http/protobuf")
        {
            let reason = "must be http/protobuf, which a collector usually takes on port 4318";
            return Err(InvalidSetting::new(name, reason));
        }
        variables.check_sampler()?;
        let timeout = match variables.of_exporter("TIMEOUT") {
            None => DEFAULT_TIMEOUT,
            Some((name, text)) => match text.parse() {
                Ok(milliseconds @ 1..) => Duration::from_millis(milliseconds),
                _ => return Err(InvalidSetting::new(name, "must be milliseconds, above 0")),
            },
        };
        let endpoint = variables.endpoint()?;
        Ok(Some(Self { endpoint, timeout }))
    }
}

impl Variables<'_> {
    fn get(&self, name: &str) -> Option<String> {
        (self.0)(name).filter(|value| !value.trim().is_empty())
    }

    /// The variable for traces, or else the one for all signals, with its name.
    fn of_exporter(&self, suffix: &str) -> Option<(String, String)> {
        ["OTEL_EXPORTER_OTLP_TRACES_", "OTEL_EXPORTER_OTLP_"]
            .map(|prefix| format!("{prefix}{suffix}"))
            .into_iter()
            .find_map(|name| self.get(&name).map(|value| (name, value)))
    }

    fn ask_for_traces(&self) -> Result<bool, InvalidSetting> {
        let is = |value: &str, word| value.trim().eq_ignore_ascii_case(word);
        if (self.get("OTEL_SDK_DISABLED")).is_some_and(|it| is(&it, "true")) {
            return Ok(false);
        }
        match self.get(EXPORTER) {
            None => Ok(self.of_exporter("ENDPOINT").is_some()),
            Some(list) if list.split(',').any(|it| is(it, "otlp")) => Ok(true),
            Some(list) if is(&list, "none") => Ok(false),
            Some(_) => Err(InvalidSetting::new(EXPORTER, "must be otlp or none")),
        }
    }

    fn endpoint(&self) -> Result<Url, InvalidSetting> {
        // The value is not repeated, since it may hold a password.
        let parse = |name, text: &str| {
            let url = Url::parse(text).ok();
            url.filter(|it| matches!(it.scheme(), "http" | "https"))
                .ok_or_else(|| InvalidSetting::new(name, "must be like http://collector:4318"))
        };
        if let Some(whole) = self.get(TRACES_ENDPOINT) {
            return parse(TRACES_ENDPOINT, &whole);
        }
        let base = self.get(ENDPOINT);
        let mut url = parse(ENDPOINT, base.as_deref().unwrap_or(DEFAULT_ENDPOINT))?;
        url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/')));
        Ok(url)
    }

    fn check_sampler(&self) -> Result<(), InvalidSetting> {
        let Some(sampler) = self.get(SAMPLER) else {
            return Ok(());
        };
        let is_ratio = |text: String| text.parse().is_ok_and(|it: f64| (0.0..=1.0).contains(&it));
        match sampler.strip_prefix("parentbased_").unwrap_or(&sampler) {
            "always_on" | "always_off" => Ok(()),
            "traceidratio" if self.get(SAMPLER_ARG).is_none_or(is_ratio) => Ok(()),
            "traceidratio" => Err(InvalidSetting::new(SAMPLER_ARG, "must be from 0 to 1")),
            _ => Err(InvalidSetting::new(
                SAMPLER,
                "must be always_on, always_off or traceidratio, with or without parentbased_",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `~` stands for `OTEL_EXPORTER_OTLP_`.
    fn outcome(variables: &str) -> String {
        let variables = variables.replace('~', "OTEL_EXPORTER_OTLP_");
        let lookup = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|it| it.split_once('='));
            pairs.find(|it| it.0 == name).map(|it| it.1.to_owned())
        };
        match TraceSettings::read(&lookup) {
            Ok(Some(settings)) => settings.endpoint.into(),
            Ok(None) => "off".into(),
            Err(error) => error.to_string().split(':').next().unwrap().into(),
        }
    }

    #[test]
    fn traces_go_where_the_standard_says_and_only_when_asked_for() {
        for (variables, expected) in [
            ("", "off"),
            ("~ENDPOINT= ~PROTOCOL=grpc OTEL_SERVICE_NAME=a", "off"),
            ("~ENDPOINT=http://c OTEL_SDK_DISABLED=TRUE", "off"),
            ("~ENDPOINT=http://c OTEL_TRACES_EXPORTER=none", "off"),
            ("~ENDPOINT=http://c:4318", "http://c:4318/v1/traces"),
            ("~ENDPOINT=https://c/otlp/", "https://c/otlp/v1/traces"),
            (
                "~ENDPOINT=http://c ~TRACES_ENDPOINT=http://d/x",
                "http://d/x",
            ),
            (
                "OTEL_TRACES_EXPORTER=otlp",
                "http://localhost:4318/v1/traces",
            ),
        ] {
            assert_eq!(outcome(variables), expected, "{variables}");
        }
    }

    #[test]
    fn a_wrong_value_names_its_variable() {
        for wrong in [
            "~TRACES_ENDPOINT=collector:4318",
            "~PROTOCOL=grpc",
            "~TRACES_TIMEOUT=5s",
            "OTEL_TRACES_EXPORTER=zipkin",
            "OTEL_TRACES_SAMPLER=sometimes",
            "OTEL_TRACES_SAMPLER_ARG=10 OTEL_TRACES_SAMPLER=parentbased_traceidratio",
        ] {
            let name = wrong.split('=').next().unwrap();
            assert_eq!(
                outcome(&format!("{wrong} ~ENDPOINT=http://c")),
                name.replace('~', "OTEL_EXPORTER_OTLP_")
            );
        }
    }
}
