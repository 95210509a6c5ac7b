// SHA-256's compression function (FIPS 180-4, 6.2.2), a round a cycle.
//
// It takes the chaining value's eight words, last first, and the block's sixteen. It is then busy
// for 64 cycles, and gives the new chaining value, last word first. After that it holds only zeros.
`default_nettype none

module sha256_core (
    input  wire        clk,
    input  wire        clear,     // zeroes it, and has it expect the first word
    input  wire        advance,   // takes `word_in` or moves on from `word_out`; ignored while busy
    input  wire [31:0] word_in,
    output wire [31:0] word_out,  // zero unless `giving`
    output wire        in_block,  // the word that it expects is one of the block's
    output wire        busy,
    output wire        giving,
    output wire        at_last    // `word_out` is the last word
);
    localparam [2047:0] K = {
        256'h428a2f98_71374491_b5c0fbcf_e9b5dba5_3956c25b_59f111f1_923f82a4_ab1c5ed5,
        256'hd807aa98_12835b01_243185be_550c7dc3_72be5d74_80deb1fe_9bdc06a7_c19bf174,
        256'he49b69c1_efbe4786_0fc19dc6_240ca1cc_2de92c6f_4a7484aa_5cb0a9dc_76f988da,
        256'h983e5152_a831c66d_b00327c8_bf597fc7_c6e00bf3_d5a79147_06ca6351_14292967,
        256'h27b70a85_2e1b2138_4d2c6dfc_53380d13_650a7354_766a0abb_81c2c92e_92722c85,
        256'ha2bfe8a1_a81a664b_c24b8b70_c76c51a3_d192e819_d6990624_f40e3585_106aa070,
        256'h19a4c116_1e376c08_2748774c_34b0bcb5_391c0cb3_4ed8aa4a_5b9cca4f_682e6ff3,
        256'h748f82ee_78a5636f_84c87814_8cc70208_90befffa_a4506ceb_bef9a3f7_c67178f2
    };

    // Counts the 24 words in, the 64 rounds and the 8 words out, so that the rounds are 0 to 63.
    localparam [6:0] FIRST = -24, LAST = 64 + 7;
    reg [6:0] position;

    wire in_state = position[6:3] == FIRST[6:3];
    assign in_block = &position[6:4];
    assign busy = !position[6];
    assign giving = position[6:5] == 2'b10;
    assign at_last = position == LAST;

    function [31:0] rotated(input [31:0] word, input integer bits);
        rotated = word >> bits | word << 32 - bits;
    endfunction

    reg [31:0] a, b, c, d, e, f, g, h;
    reg [255:0] chained;  // the old chaining value, last word highest
    reg [511:0] schedule;  // this round's word lowest

    wire [31:0] early = schedule[32+:32], late = schedule[14*32+:32];
    wire [31:0] scheduled = schedule[31:0] + schedule[9*32+:32]
        + (rotated(early, 7) ^ rotated(early, 18) ^ early >> 3)
        + (rotated(late, 17) ^ rotated(late, 19) ^ late >> 10);
    wire [31:0] t1 = h + schedule[31:0] + K[{~position[5:0], 5'b0}+:32]
        + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25)) + (e & f | ~e & g);
    wire [31:0] t2 = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + (a & b | c & (a | b));

    assign word_out = giving ? h + chained[255:224] : 0;

    wire emptying = clear || (advance && at_last);
    wire passing = advance && (in_state || giving);

    always @(posedge clk)
        if (emptying) begin
            position <= FIRST;
            {a, b, c, d, e, f, g, h, chained, schedule} <= 0;
        end else begin
            if (busy || advance) position <= position + 1'b1;
            if (busy || passing) begin
                {b, c, d, f, g, h} <= {a, b, c, e, f, g};
                a <= busy ? t1 + t2 : word_in;
                e <= busy ? d + t1 : d;
            end
            if (passing) chained <= {chained[223:0], word_in};
            if (busy || (advance && in_block))
                schedule <= {busy ? scheduled : word_in, schedule[511:32]};
        end
endmodule

`default_nettype wire
