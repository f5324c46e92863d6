//! Buffers going out and coming back.

use heddle_scheduler::{Exchange, FreeListId};

#[test]
fn buffers_come_back_in_row_order_and_only_once() {
    let mut exchange = Exchange::<String>::new(1);
    for (row, text) in [(70, "c"), (0, "a"), (900, "d"), (8, "b")] {
        exchange.hand_back(row, FreeListId::current(), text.to_owned());
    }
    assert_eq!(String::from_iter(exchange.finish().map(|(_, text)| text)), "abcd");
    assert_eq!(exchange.finish().len(), 0);
}

#[cfg(feature = "parallel")]
#[test]
fn a_buffer_returns_to_the_thread_that_filled_it() {
    let mut homes = crate::threads::pool(3).broadcast(|_| FreeListId::current());
    homes.push(FreeListId::current());
    let mut exchange = Exchange::<usize>::new(4);
    for (place, &home) in homes.iter().enumerate() {
        exchange.recycle(home, place + 1);
    }
    assert_eq!(Vec::from_iter(homes.iter().map(|&home| exchange.take(home))), [1, 2, 3, 4]);
    assert_eq!(exchange.take(homes[0]), 0);

    // With too few lists, threads share them.
    for lists in [0, 1, 2] {
        let mut exchange = Exchange::<usize>::new(lists);
        for &home in &homes {
            exchange.recycle(home, 7);
            assert_eq!(exchange.take(home), 7);
        }
    }
}
