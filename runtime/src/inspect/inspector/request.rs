//! What a page can ask. The format is private to the page.

use heddle_storage::Entity;
use serde::Deserialize;

pub(in crate::inspect) enum Request {
    Look(Box<Look>),
    Edit(Edit),
    Pause,
    Step(Stride),
    Resume(Resume),
}

#[derive(Clone, Copy)]
pub(in crate::inspect) enum Stride {
    Tick,
    System,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::inspect) struct Resume {
    /// The earlier tick to go back to first. The program then stays paused.
    pub(super) tick: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Panel {
    #[default]
    Table,
    Tree,
    Map,
    Changes,
    Singletons,
    Memory,
}

/// All that the page shows at once.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::inspect) struct Look {
    /// Which of a runtime's worlds.
    pub(super) world: usize,
    /// The tick before which to look, if not the present.
    pub(super) tick: Option<u64>,
    pub(super) panel: Panel,
    pub(super) page: usize,

    /// A part of a name, or an id.
    pub(super) search: String,
    /// Names of component types, with commas between them.
    pub(super) with: String,
    pub(super) without: String,
    /// Lists the children of this entity.
    pub(super) under: Option<Entity>,
    /// The ids of the entities that are unfolded in the tree, with commas between them.
    pub(super) open: String,

    /// The selected entity.
    pub(super) entity: Option<Entity>,
    /// The chosen value: a field of the selected entity, or of a singleton if none is selected.
    pub(super) value: Option<FieldKey>,

    pub(super) x: Option<FieldKey>,
    pub(super) y: Option<FieldKey>,
    pub(super) colour: Option<FieldKey>,
}

/// One field of one type, written as the field's path, a colon, and the type's name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct FieldKey {
    pub(super) type_name: String,
    /// At each level, the place of the field or item that leads to it.
    pub(super) path: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::inspect) struct Edit {
    /// `None` for a singleton.
    pub(super) entity: Option<Entity>,
    pub(super) field: FieldKey,
    /// What the page calls the field. The edit is refused if the path now leads to another.
    pub(super) label: String,
    pub(super) text: String,
}

impl TryFrom<String> for FieldKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let no_field = || format!("`{text}` names no field");
        let (path, type_name) = text.split_once(':').ok_or_else(no_field)?;
        let path = path.split_terminator('.').map(str::parse).collect::<Result<_, _>>().map_err(|_| no_field())?;
        Ok(Self { type_name: type_name.to_owned(), path })
    }
}

impl From<FieldKey> for String {
    fn from(key: FieldKey) -> Self {
        format!("{}:{}", Vec::from_iter(key.path.iter().map(usize::to_string)).join("."), key.type_name)
    }
}

impl Request {
    pub(in crate::inspect) fn parse(action: &str, query: &str) -> Result<Self, String> {
        let request = match action {
            "look" => serde_urlencoded::from_str(query).map(Self::Look),
            "edit" => serde_urlencoded::from_str(query).map(Self::Edit),
            "resume" => serde_urlencoded::from_str(query).map(Self::Resume),
            "pause" => Ok(Self::Pause),
            "step-tick" => Ok(Self::Step(Stride::Tick)),
            "step-system" => Ok(Self::Step(Stride::System)),
            _ => return Err("the inspector has no such action".to_owned()),
        };
        request.map_err(|error| error.to_string())
    }

    pub(in crate::inspect) fn only_looks(&self) -> bool {
        matches!(self, Self::Look(_))
    }
}
