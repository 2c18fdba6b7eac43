"""The proofs. Each has its properties in the file of its name, and its row in docs/proofs.md."""

from typing import NamedTuple

from design import Fault

SUGGESTED = None
#: The level at which a queue is no longer ready.
THRESHOLD = r"(THRESHOLD = 9'd)\d+"
SMALLEST_INLINE = ("--core=inline", "--qps=64", "--buffer=32KiB")
STORE_ENTRY = ("intake.u_parsing", "stamper", "discards")


class Proof(NamedTuple):
    top: str
    #: The instances that are not cut out, besides those above them.
    blocks: list[str]
    #: The cycles that the induction looks back, or SUGGESTED for one cycle and ABC's lemmas.
    k: int | None
    fault: Fault
    #: The cycles within which each cover and the fault must show.
    depth: int = 150
    #: The options of `weir export`, for a module that the committed export lacks.
    options: tuple[str, ...] = ()


PROOFS = {
    # The rules of AXI.
    "nic_axi_lite": Proof(
        "weir_nic",
        ["u_control.u_axi_lite", "u_control.u_*_file", "u_dart_registers.u_file", "u_law_registers"],
        SUGGESTED,
        Fault("u_control.u_axi_lite", r"if \(port_bready\) step", "step", "write_response.holds_its_offer"),
    ),
    "switch_axi_lite": Proof(
        "weir_switch",
        ["u_control.u_server", "u_control.u_registers", "u_control.u_tables", "u_ports_?.u_registers"],
        SUGGESTED,
        Fault("u_control.u_server", r"port_wvalid && (.*\) step <=)", r"\1", "takes_address_with_data"),
    ),
    "crossing_axi_lite": Proof(
        "weir_axil_crossing",
        ["u_bus_side"],
        SUGGESTED,
        Fault("u_bus_side", r"if \(flag && heard_level\) (taken_data)", r"\1", "read_response.holds_its_offer"),
        options=("--register-clock", "--qps=64", "--ports=2"),
    ),
    "nic_streams": Proof(
        "weir_nic",
        ["u_merge", "u_parser", "u_pacer.u_grant_queue"],
        3,
        Fault("u_merge", r"tx_tready \|\| !offered", r"\g<0> || tx_tlast", "frames.holds_its_offer"),
    ),
    "switch_stream": Proof(
        "weir_switch_port",
        ["u_transmitter.u_beats"],
        1,
        Fault("u_transmitter.u_beats", r"pop \|\| !filled", r"\g<0> || push", "frames.holds_its_offer"),
    ),
    "switch_frames": Proof(
        "weir_switch_port",
        ["u_scheduler", "u_transmitter.u_beats"],
        SUGGESTED,
        Fault("u_transmitter", r"room = !under_way\[3\]", "room = under_way < 4'd4", "has_no_gap"),
    ),
    # No queue overflows.
    "outbox": Proof(
        "weir_switch_port",
        ["u_builder", "u_outbox", "u_scheduler"],
        SUGGESTED,
        Fault("u_outbox", "count < MOST", "count <= MOST", "has_room"),
    ),
    "lanes": Proof(
        "weir_nic",
        ["u_frame_intake", "u_lanes.u_lane_3"],
        7,
        Fault("u_lanes.u_lane_3", r"(is_full <= .*>= 7'd)\d+", r"\g<1>126", "has_room"),
    ),
    "answers": Proof(
        "weir_nic",
        ["u_frame_intake", "u_pacer.u_unanswered.u_answers"],
        SUGGESTED,
        Fault("u_pacer.u_unanswered.u_answers", THRESHOLD, r"\g<1>31", "answers.has_room"),
    ),
    "control_queues": Proof(
        "weir_nic",
        ["u_notification", "u_control_builder.u_requests", "u_dart.u_notifier", "u_dart.u_shares.u_requests"],
        SUGGESTED,
        Fault("u_control_builder.u_requests", THRESHOLD, r"\g<1>31", "cnps.has_room"),
    ),
    "pacer_queues": Proof(
        "weir_nic_pacer",
        [
            "u_*_queue",
            "u_intake.u_transport.u_queue",
            "u_alarms.u_hits.u_queue",
            "u_reciprocal",
            "u_ready",
            "u_ledger",
            "u_meter",
            "u_happenings.u_rounds.u_granted",
            "u_backlog",
            "u_feedback_unit.u_byte_counter",
        ],
        SUGGESTED,
        Fault("u_intake.u_transport.u_queue", THRESHOLD, r"\g<1>32", "transport.has_room"),
    ),
    "new_rates": Proof(
        "weir_nic",
        [
            "u_reaction.u_hazard_unit.*",
            "u_reaction.u_restarts",
            "u_shell.u_intake.u_cnps",
            "u_pacer.u_reciprocal",
            "u_pacer.u_limiter",
            "u_pacer.u_intake.u_updates",
            "u_pacer.u_ready",
        ],
        9,
        Fault("u_reaction", r"(chosen_valid <= .*)!hold", r"\g<1>1'b1", "updates.has_room"),
        depth=320,
    ),
    "memory_queues": Proof(
        "weir_inline",
        [
            "u_scheduler",
            "u_memory.u_cells.u_reader.u_frames",
            "u_outlet.u_arriving",
            "u_outlet.u_beats",
            "u_outlet.u_ends",
        ],
        7,
        Fault("u_outlet.u_beats", THRESHOLD, r"\g<1>31", "beats.has_room"),
        options=SMALLEST_INLINE,
    ),
    # The cell memory keeps track of its cells.
    "free_list": Proof(
        "weir_cell_memory",
        ["u_free_list.u_ahead"],
        1,
        Fault("u_free_list", r"has_lapped \|\| \(read_at == LAST_CELL\)", "1'b0", "hands_out_only_a_free_cell"),
        options=SMALLEST_INLINE,
    ),
    "free_room": Proof(
        "weir_cell_memory",
        ["u_free_list.u_ahead", "u_writer"],
        12,
        Fault("u_free_list", "MOST_TAKEN = 19'd112", "MOST_TAKEN = 19'd119", "has_a_cell"),
        depth=220,
        options=SMALLEST_INLINE,
    ),
    "store_cells": Proof(
        "weir_cell_memory",
        ["u_free_list.u_ahead"],
        1,
        Fault("u_free_list", "read_at <= FIRST_FREE", "read_at <= 18'd0", "hands_out_only_a_free_cell"),
    ),
    "cell_chain": Proof(
        "weir_cell_memory",
        ["u_writer", "u_reader"],
        2,
        Fault("u_reader", r"(frees = moves && )\(cursor_last \|\| ", r"\1(", "frees_each_cell_once"),
    ),
    # So does a switch's store of its frames.
    "extents": Proof(
        "weir_switch_port",
        ["u_parser", "u_lookup.u_waiting", "u_deflector", "u_admission", *(f"u_store.u_{it}" for it in STORE_ENTRY)],
        16,
        Fault("u_store.u_discards", r" && !frees\b", "", "goes_one_way"),
    ),
    "lists": Proof(
        "weir_switch_storage_lists",
        [],
        4,
        Fault("", r"(poller_candidate_valid) && !\(reading_list_valid", r"\1 && !(1'b0", "pops_the_head"),
    ),
    "moves": Proof(
        "weir_switch_storage_store",
        ["u_lists", "u_discards", "u_mover.u_arbiter", "u_mover.u_queues_?", "u_memory.u_reader.u_frames"],
        6,
        Fault("u_mover", r" && is_free\b", "", "reads_in_turn"),
    ),
    "matches": Proof(
        "weir_switch_storage_crossbar",
        ["u_arbiters_?"],
        1,
        Fault("", r"(\(\|granted_2\)) \|\| is_held\w*", r"\1", "grants_only_when_free"),
    ),
    "cells_ahead": Proof(
        "weir_switch_storage_store",
        ["u_memory.u_free_list.u_ahead", "u_lists.u_free_nodes.u_ahead"],
        SUGGESTED,
        Fault("u_lists.u_free_nodes.u_ahead", THRESHOLD, r"\g<1>32", "nodes.has_room"),
    ),
    # A rate stays within its bounds, and a grant within the window.
    "dcqcn_rate": Proof(
        "weir_nic_reaction",
        ["u_timers", "u_rates.u_taken"],
        15,
        Fault("u_rates", r"(states_\d+_rate) <= floor;", r"\1 <= floor >> 1;", "stays_within_its_bounds"),
    ),
    "limit_rate": Proof(
        "weir_nic_shell",
        ["u_laws"],
        17,
        Fault(
            "u_laws", r"if \(difference_\d+\[24\]\) (choice_\d+ = \{choice_\d+_s12)", r"if (0) \1", "stays_in_bounds"
        ),
    ),
    "window": Proof(
        "weir_nic",
        ["u_control", "u_pacer.u_intake", "u_pacer.u_ledger.u_accounts", "u_pacer.u_meter"],
        7,
        Fault("u_pacer.u_ledger", r"- \{1'b0, accounts_current_window\}", r"\g<0> - 25'd1", "is_within_the_window"),
    ),
    # No frame starts on a paused priority.
    "pfc_parsing": Proof(
        "weir_parser_ipv4",
        ["u_keep_counter"],
        6,
        Fault("", "48'h10000c28001", "48'h20000c28001", "passes_a_pause"),
    ),
    "switch_pause": Proof(
        "weir_switch_port",
        ["u_scheduler", "u_timers"],
        4,
        Fault("u_scheduler", r"\|\(paused & priorities_1\)", "&(paused | ~priorities_1)", "obeys"),
    ),
    "nic_pause": Proof(
        "weir_nic",
        ["u_merge.u_turns", "u_pause_timers"],
        SUGGESTED,
        Fault("u_merge", r"\.requests\(waiting & ~paused\)", ".requests(waiting)", "obeys"),
    ),
    # The buffer's accounts never underflow.
    "account": Proof(
        "weir_switch_admission",
        ["u_accounts_0"],
        2,
        Fault("u_accounts_0", r"if \(\|\(headroom & SIGN\)\) balance_headroom <= 32'd0;", "", "never_underflows"),
    ),
    "storage": Proof(
        "weir_switch_admission",
        [],
        2,
        Fault("", r"storable_0 = \w+\[19\]", "storable_0 = |free_cells_0", "fits_its_store"),
    ),
    "pool": Proof(
        "weir_switch",
        ["u_pool"],
        1,
        Fault("u_pool", r"if \(difference\[31\]\) left <= 29'd0;", "", "never_underflows"),
    ),
    # A deflected message keeps its port.
    "deflection": Proof(
        "weir_switch_deflector",
        [],
        1,
        Fault("", r"known_port \| entries_7_port", "known_port | entries_6_port", "keeps_its_port"),
    ),
    "deflection_path": Proof(
        "weir_switch_port",
        ["u_lookup.u_waiting", "u_deflector.u_routing", "u_deflector.u_opcodes", "u_admission"],
        7,
        Fault("u_deflector.u_opcodes", "LASTS = 32'hc18f3c", "LASTS = 32'hc18f38", "reads_the_headers"),
    ),
    # What others assume.
    "clearer": Proof(
        "weir_nic",
        ["*_clearer"],
        1,
        Fault("u_clearer", r"walk_active \|\| reset", "walk_active", "clears_just_after_reset"),
        depth=1100,
    ),
    "shell_limits": Proof(
        "weir_nic",
        ["u_shell.u_intake", "u_shell.u_hazard_unit", "u_shell.u_to_*"],
        SUGGESTED,
        Fault("u_shell", r" && !hazard_unit_meets\)", ")", "follows_an_event"),
    ),
    "loads": Proof(
        "weir_nic",
        ["u_loader", "u_control.u_axi_lite", "u_control.u_*_file"],
        SUGGESTED,
        Fault("u_loader", "load_is_due && !hold", "load_is_due", "holds_a_load"),
    ),
}
