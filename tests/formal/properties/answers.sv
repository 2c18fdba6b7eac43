// The queue of frames' answers to grants never overflows, however few cycles the pacer leaves it.
`include "clearing.sv"
no_overflow #(16) answers (clearing, u_pacer.u_unanswered.u_answers.push, u_pacer.u_unanswered.u_answers.level);
