//! Finds the path by which the user's crate knows `heddle-ecs`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::path::Path;
use syn::Ident;
use syn::spanned::Spanned;

const USUAL_NAME: &str = "heddle_ecs";

/// The path of the module through which derives name everything.
#[derive(Clone)]
pub(crate) struct Library(TokenStream);

impl Library {
    /// `given` is what `#[heddle(crate = ..)]` says, if the type has that.
    pub(crate) fn find(given: Option<&syn::Path>) -> Self {
        if let Some(path) = given {
            return Self(quote!(#path::__private));
        }
        let arguments: Vec<_> = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let name = name_in(&with_files_read(arguments)).unwrap_or_else(|| USUAL_NAME.to_owned());
        let name = Ident::new(&name, Span::call_site());
        Self(quote!(::#name::__private))
    }

    /// The same path, such that an error in it points at `culprit` in the user's code.
    pub(crate) fn at(&self, culprit: &impl Spanned) -> TokenStream {
        let relocate = |mut token: TokenTree| {
            token.set_span(token.span().located_at(culprit.span()));
            token
        };
        self.0.clone().into_iter().map(relocate).collect()
    }
}

impl ToTokens for Library {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// Replaces each `@file`, which a build tool uses when the command line is too long, with the lines of that file.
fn with_files_read(arguments: Vec<String>) -> Vec<String> {
    let mut all = Vec::new();
    for argument in arguments {
        match argument.strip_prefix('@').and_then(|path| std::fs::read_to_string(path).ok()) {
            Some(text) => all.extend(text.lines().map(str::to_owned)),
            None => all.push(argument),
        }
    }
    all
}

/// The name that the compiler's arguments give the library, as in `--extern ecs=deps/libheddle_ecs-1f2e.rlib`.
///
/// A derive runs inside the compiler, so this sees a renamed dependency wherever the manifest declares it. Reading the
/// manifest would take a TOML parser, and add seconds to every user's first build.
fn name_in(arguments: &[String]) -> Option<String> {
    let mut found = None;
    for (index, argument) in arguments.iter().enumerate() {
        let dependency = match argument.as_str() {
            "--extern" => arguments.get(index + 1).map(String::as_str),
            argument => argument.strip_prefix("--extern="),
        };
        let Some((name, file)) = dependency.and_then(|dependency| dependency.split_once('=')) else { continue };
        let stem = Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        // Options such as `priv:` may come before the name, and a hash after the file's.
        let name = name.rsplit(':').next().unwrap_or(name);
        let is_library = stem.split('-').next() == Some("libheddle_ecs");
        // Of two versions, the one that is not renamed wins.
        if is_library && (found.is_none() || name == USUAL_NAME) {
            found = Some(name.to_owned());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::name_in;

    fn name(line: &str) -> Option<String> {
        name_in(&line.split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn the_library_is_found_under_the_name_that_the_compiler_was_given() {
        assert_eq!(name("--extern a=d/liba-1.rlib --extern ecs=d/libheddle_ecs-1f.rmeta").unwrap(), "ecs");
        assert_eq!(name("--extern=priv:ecs=libheddle_ecs.rlib").unwrap(), "ecs");
        assert_eq!(
            name("--extern=old=libheddle_ecs-1.rlib --extern=heddle_ecs=libheddle_ecs-2.rlib").unwrap(),
            "heddle_ecs"
        );
        assert_eq!(name("--extern extras=libheddle_ecs_extras-1.rlib --extern proc_macro --extern"), None);
    }
}
