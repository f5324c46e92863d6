//! `--set NAME=V1,V2`: the grid of cases. Rules are edited as JSON, so that a model needs no code for this.

use crate::models::Model;
use serde_json::{Map, Value};
use std::str::FromStr;

/// The parameters that may not be 0.
const AT_LEAST_ONE: [&str; 3] = ["side", "steps", "regrowth"];

/// One parameter, and the values to try.
#[derive(Clone)]
pub struct Setting {
    name: String,
    values: Vec<String>,
}

/// The rules of one case, and the parameters that `--set` gave it.
#[derive(Clone)]
pub struct Case<M> {
    pub rules: M,
    pub parameters: Map<String, Value>,
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, values) = text.split_once('=').ok_or("write it as NAME=VALUE, or NAME=VALUE,VALUE,..")?;
        Ok(Self {
            name: name.trim().replace('-', "_"),
            values: values.split(',').map(|value| value.trim().to_owned()).collect(),
        })
    }
}

impl<M> Case<M> {
    /// Such as `regrowth=5, side=30`.
    pub fn label(&self) -> String {
        Vec::from_iter(self.parameters.iter().map(|(name, value)| format!("{name}={value}"))).join(", ")
    }
}

fn fields(rules: impl Model) -> Map<String, Value> {
    match serde_json::to_value(rules) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("rules are structs of numbers"),
    }
}

/// The names of the parameters of `M`.
pub fn names<M: Model>() -> String {
    Vec::from_iter(fields(M::SIZES[0]).into_iter().map(|(name, _)| name)).join(", ")
}

/// `rules` with every combination of the settings' values. The last setting varies fastest.
pub fn cases<M: Model>(rules: M, settings: &[Setting]) -> Result<Vec<Case<M>>, String> {
    let mut cases = vec![Case { rules, parameters: Map::new() }];
    for Setting { name, values } in settings {
        let mut varied = Vec::new();
        for case in &cases {
            for text in values {
                varied.push(
                    with(case, name, text).map_err(|reason| format!("cannot set `{name}` to `{text}`: {reason}"))?,
                );
            }
        }
        cases = varied;
    }
    Ok(cases)
}

fn with<M: Model>(case: &Case<M>, name: &str, text: &str) -> Result<Case<M>, String> {
    let mut fields = fields(case.rules);
    let field = fields.get_mut(name).ok_or_else(|| format!("the parameters are {}", names::<M>()))?;
    if case.parameters.contains_key(name) {
        return Err("it is set twice; list all its values in one --set".into());
    }
    *field = if field.is_f64() {
        let chance = text.parse::<f64>().ok().filter(|chance| (0.0..=1.0).contains(chance));
        chance.ok_or("it must be a chance from 0 to 1")?.into()
    } else {
        let least = u64::from(AT_LEAST_ONE.contains(&name));
        let number = text.parse::<u64>().ok().filter(|&number| number >= least);
        number.ok_or_else(|| format!("it must be a whole number from {least} up"))?.into()
    };
    let mut parameters = case.parameters.clone();
    parameters.insert(name.to_owned(), field.clone());
    Ok(Case { rules: serde_json::from_value(fields.into()).map_err(|_| "it is too large")?, parameters })
}
