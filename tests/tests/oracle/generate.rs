//! Draws programs, and shrinks one that fails.

use crate::program::*;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

const FEATURES: &[Feature] = {
    use Feature::*;
    &[Draw, Follow, Search, Weigh, Sum, Emit, Absorb, Propagate, WatchTies, Claim, TakeTurns]
};
const CONDITIONS: &[Condition] =
    &[Condition::EvenTick, Condition::Singleton, Condition::Column, Condition::InFirstPhase];

fn form() -> impl Strategy<Value = Form> {
    prop_oneof![
        9 => Just(Form::Row),
        4 => Just(Form::RecordingRow),
        2 => Just(Form::ReadingRow),
        3 => prop::bool::weighted(0.8).prop_map(|is_parallel| Form::Loop { is_parallel }),
        3 => Just(Form::Gather),
        2 => Just(Form::Observer),
        2 => Just(Form::Relay),
        1 => Just(Form::WholeWorld),
        2 => Just(Form::Feature(Feature::Draw)),
        12 => select(FEATURES).prop_map(Form::Feature),
    ]
}

fn mask() -> impl Strategy<Value = u64> {
    prop_oneof![8 => Just(u64::MAX), 1 => 1..4u64]
}

prop_compose! {
    fn narrowing()(
        none_of in weighted(0.2, 0..KINDS),
        mask in weighted(0.2, 1..4u64),
        includes_disabled in prop::bool::weighted(0.2),
    ) -> Narrowing {
        Narrowing { none_of, mask, includes_disabled }
    }
}

prop_compose! {
    fn script()(
        form in form(),
        signature in 0..SIGNATURES.len(),
        narrowing in narrowing(),
        salt in any::<u64>().no_shrink(),
        records_one_in in select(&[199, 31, 11, 5][..]),
        menu in prop_oneof![vec(0..MENU_ITEMS, 1), vec(0..MENU_ITEMS, 2..10)],
        fails_one_in in weighted(0.2, select(&[1000, 30][..])),
        panics in any::<bool>(),
    ) -> Script {
        let signature = match form {
            Form::Feature(_) => pick(&FEATURE_SIGNATURES, signature as u64),
            _ => signature,
        };
        Script { form, signature, narrowing, salt, records_one_in, menu, fails_one_in, panics }
    }
}

prop_compose! {
    fn node(body: BoxedStrategy<Body>)(
        body in body,
        rank in weighted(0.7, 0..4u8),
        after in weighted(0.3, 0..3u8),
        before in weighted(0.3, 1..4u8),
        mask in mask(),
        condition in weighted(0.15, select(CONDITIONS)),
        disabled_in_tick in weighted(0.1, 0..4u64),
    ) -> Node {
        let after = after.filter(|&other| rank.is_some_and(|rank| other < rank));
        let before = before.filter(|&other| rank.is_some_and(|rank| other > rank));
        Node { body, rank, after, before, mask, condition, disabled_in_tick }
    }
}

/// A system, or a group that nests up to `depth` deep.
fn body(depth: u32) -> BoxedStrategy<Body> {
    let system = script().prop_map(Body::System);
    if depth == 0 {
        return system.boxed();
    }
    let pace = prop_oneof![3 => Just(Pace::Once), 1 => Just(Pace::FixedStep), 1 => Just(Pace::OwnClock)];
    let group = (vec(node(body(depth - 1)), 0..5), pace, prop::bool::weighted(0.2))
        .prop_map(|(members, pace, has_end_hook)| Body::Group { members, pace, has_end_hook });
    prop_oneof![4 => system, 1 => group].boxed()
}

/// A node that a tick has added cannot be looked up, and so not disabled, before the next begins.
fn never_disabled(mut node: Node) -> Node {
    node.disabled_in_tick = None;
    if let Body::Group { members, .. } = &mut node.body {
        *members = members.drain(..).map(never_disabled).collect();
    }
    node
}

fn edit() -> impl Strategy<Value = Edit> {
    let choice = || 0..1000usize;
    prop_oneof![
        (node(body(1)).prop_map(never_disabled), choice(), choice()).prop_map(|(node, group, index)| Edit::Add {
            node,
            group,
            index
        }),
        choice().prop_map(|node| Edit::Remove { node }),
        (choice(), choice(), choice()).prop_map(|(node, group, index)| Edit::Move { node, group, index }),
    ]
}

prop_compose! {
    fn tick()(
        delta in select(&[FIXED_STEP, FIXED_STEP / 2.0, FIXED_STEP * 1.5, FIXED_STEP * 2.0][..]),
        runs in prop_oneof![5 => Just(vec![u64::MAX]), 2 => vec(1..4u64, 0..3)],
        edits in prop_oneof![2 => Just(Vec::new()), 1 => vec(edit(), 1..4)],
        edits_early in any::<bool>(),
    ) -> Tick {
        // Within a tick, a second edit would not see the tree as the first leaves it.
        let edits_early = edits_early && edits.len() == 1;
        Tick { delta, runs, edits, edits_early }
    }
}

fn interruption() -> impl Strategy<Value = Interruption> {
    prop_oneof![
        (1..3usize, any::<bool>()).prop_map(|(detour, shrinks)| Interruption::Rewind { detour, shrinks }),
        prop::bool::weighted(0.3).prop_map(|is_json| Interruption::Load { is_json }),
        Just(Interruption::Followers),
    ]
}

prop_compose! {
    fn trial()(
        interruption in interruption(),
        tick in 0..60usize,
        undisturbed in 0..heddle_tests::THREADS.len(),
        profiles_first in any::<bool>(),
        stalls in prop::bool::weighted(0.7),
        tracks_writes in any::<bool>(),
    ) -> Trial {
        Trial { interruption, tick, undisturbed, profiles_first, stalls, tracks_writes }
    }
}

/// How many worlds there are, and the batches that each starts with.
fn worlds() -> impl Strategy<Value = (usize, Vec<(usize, u64)>)> {
    let batches = |largest: u64| vec((0..BUNDLES.len(), 1..largest), 1..6);
    // Long enough for several tiles on each of several threads.
    let large = (batches(60), 0..3usize, 1100..1800u64).prop_map(|(mut batches, bundle, count)| {
        batches.insert(1, (bundle, count));
        batches
    });
    prop_oneof![
        12 => (Just(1), batches(60)),
        3 => (Just(1), large),
        3 => (2..4usize, batches(30)),
        // From four worlds a thread on, a runtime runs them side by side.
        1 => (select(&[8, 9, 12, 13, 32][..]), batches(8)),
    ]
}

/// A runtime's worlds share each group's fixed step and hooks. The model runs each world alone, which comes to the same
/// only if a group's condition has one verdict for all of them.
fn make_group_conditions_agree(node: &mut Node) {
    if let Body::Group { members, .. } = &mut node.body {
        node.condition = node.condition.map(|_| Condition::EvenTick);
        for member in members {
            make_group_conditions_agree(member);
        }
    }
}

prop_compose! {
    pub fn program()(
        (worlds, population) in worlds(),
        is_hosted in any::<bool>(),
        mut root in vec(node(body(3)), 1..14),
        mut ticks in vec(tick(), 2..6),
        has_handlers in prop::bool::weighted(0.3),
        is_wrapped in any::<bool>(),
        trial in trial(),
    ) -> Program {
        if is_hosted && worlds > 1 {
            for node in &mut root {
                make_group_conditions_agree(node);
            }
            for edit in ticks.iter_mut().flat_map(|tick| &mut tick.edits) {
                if let Edit::Add { node, .. } = edit {
                    make_group_conditions_agree(node);
                }
            }
        }
        Program { worlds, is_hosted, population, root, ticks, has_handlers, is_wrapped, trial }
    }
}
