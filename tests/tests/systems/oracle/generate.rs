//! Draws programs, and shrinks one that fails.

use super::program::*;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

fn form() -> impl Strategy<Value = Form> {
    prop_oneof![
        6 => Just(Form::Row),
        4 => Just(Form::RecordingRow),
        2 => Just(Form::ReadingRow),
        3 => prop::bool::weighted(0.8).prop_map(|is_parallel| Form::Loop { is_parallel }),
        3 => Just(Form::Gather),
        2 => Just(Form::Observer),
        2 => Just(Form::Relay),
        1 => Just(Form::WholeWorld),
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
        records_one_in in select(&[199, 31, 11][..]),
        menu in prop_oneof![vec(0..ORDER_KINDS, 1), vec(0..ORDER_KINDS, 2..8)],
        fails_one_in in weighted(0.2, select(&[1000, 30][..])),
        panics in any::<bool>(),
    ) -> Script {
        Script { form, signature, narrowing, salt, records_one_in, menu, fails_one_in, panics }
    }
}

prop_compose! {
    fn node(body: BoxedStrategy<Body>)(
        body in body,
        rank in 0..4u8,
        after in weighted(0.3, 0..3u8),
        before in weighted(0.3, 1..4u8),
        mask in mask(),
        condition in weighted(0.15, select(&[Condition::EvenTick, Condition::Singleton, Condition::Column][..])),
        disabled_in_tick in weighted(0.1, 0..4u64),
    ) -> Node {
        let (after, before) = (after.filter(|&other| other < rank), before.filter(|&other| other > rank));
        Node { body, rank, after, before, mask, condition, disabled_in_tick }
    }
}

/// A system, or a group that nests up to `depth` deep.
fn body(depth: u32) -> BoxedStrategy<Body> {
    let system = script().prop_map(Body::System);
    if depth == 0 {
        return system.boxed();
    }
    let group = (vec(node(body(depth - 1)), 0..5), prop::bool::weighted(0.2), prop::bool::weighted(0.2))
        .prop_map(|(members, is_fixed, has_end_hook)| Body::Group { members, is_fixed, has_end_hook });
    prop_oneof![4 => system, 1 => group].boxed()
}

fn tick() -> impl Strategy<Value = Tick> {
    let delta = || select(&[FIXED_STEP, FIXED_STEP / 2.0, FIXED_STEP * 1.5][..]);
    prop_oneof![
        5 => delta().prop_map(|delta| Tick { delta, runs: vec![u64::MAX] }),
        2 => (delta(), vec(1..4u64, 0..3)).prop_map(|(delta, runs)| Tick { delta, runs }),
    ]
}

prop_compose! {
    pub fn program()(
        // Long enough for several tiles on each of several threads.
        large in weighted(0.3, (0..3usize, 1100..1800u64)),
        small in vec((0..BUNDLES.len(), 1..60u64), 1..6),
        root in vec(node(body(3)), 1..14),
        ticks in vec(tick(), 2..6),
        has_handlers in prop::bool::weighted(0.3),
    ) -> Program {
        let mut population = small;
        population.splice(1..1, large);
        Program { population, root, ticks, has_handlers }
    }
}
