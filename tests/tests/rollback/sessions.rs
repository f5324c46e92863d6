//! Timelines that ggrs drives.

use crate::Outcome;
use crate::game::*;
use ggrs::{Message, NonBlockingSocket, PlayerType, SessionBuilder, SessionState};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = usize;
}

struct Socket {
    own: usize,
    inboxes: Rc<RefCell<[VecDeque<Message>; 2]>>,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.inboxes.borrow_mut()[*to].push_back(message.clone());
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.inboxes.borrow_mut()[self.own].drain(..).map(|message| (1 - self.own, message)).collect()
    }
}

#[test]
fn the_sync_test_of_ggrs_passes() -> Outcome {
    let mut session = SessionBuilder::<Config>::new().with_check_distance(5).start_synctest_session()?;
    let mut timeline = timeline(2);
    for tick in 0..40 {
        for (player, throw) in throws(tick).into_iter().enumerate() {
            session.add_local_input(player, throw)?;
        }
        timeline.answer(session.advance_frame()?)?;
    }
    assert_eq!(timeline.world().state_hash(timeline.registry())?, plain_run(40).0[40]);
    assert!(timeline.rollbacks() > 30);
    Ok(())
}

#[test]
fn two_peers_that_take_turns_confirm_what_a_plain_run_gives() -> Outcome {
    let inboxes = Rc::default();
    let mut peers = [0, 1].map(|own| {
        let builder = SessionBuilder::<Config>::new().add_player(PlayerType::Local, own).unwrap();
        let builder = builder.add_player(PlayerType::Remote(1 - own), 1 - own).unwrap();
        (builder.start_p2p_session(Socket { own, inboxes: Rc::clone(&inboxes) }).unwrap(), timeline(1))
    });
    let (hashes, _) = plain_run(200);
    for turn in 0..200 {
        // Each runs four frames on end, and so has to guess at the other.
        let player = turn / 4 % 2;
        let (session, timeline) = &mut peers[player];
        session.poll_remote_clients();
        if session.current_state() == SessionState::Running {
            session.add_local_input(player, throws(timeline.next_tick())[player])?;
            timeline.answer(session.advance_frame()?)?;
            timeline.confirm(timeline.confirmable(session))?;
            assert_eq!(timeline.confirmed_hash(), hashes[timeline.unconfirmed().start as usize]);
        }
    }
    assert!(peers.iter().all(|(_, timeline)| timeline.unconfirmed().start > 50));
    assert!(peers.iter().any(|(_, timeline)| timeline.rollbacks() > 5));
    Ok(())
}
