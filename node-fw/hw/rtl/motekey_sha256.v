// The SHA-256 core between a bus and a unit, whose registers it shares. The command 0xA0 lends DATA
// to the core for one block, and any other command takes it back. docs/ise.md has the sequence.
`default_nettype none

module motekey_sha256 #(
    parameter integer BUS = 8
) (
    input  wire           clk,
    input  wire           reset,
    input  wire [    2:0] select,
    input  wire           write,
    input  wire           read,
    input  wire [BUS-1:0] write_data,
    output reg  [BUS-1:0] read_data,
    output wire           busy,
    output wire           unit_write,
    output wire           unit_read,
    input  wire [BUS-1:0] unit_read_data,
    input  wire           unit_busy
);
    localparam [2:0] COMMAND = 0, DATA = 1;
    localparam [3:0] HASH = 10;
    localparam integer LAST_PIECE = 32 / BUS - 1;

    reg open;
    reg [1:0] piece;  // of the word that is passing, highest first
    reg [31:0] gathered;
    reg [BUS-1:0] swapped;
    wire [31:0] word_out;
    wire in_block, hashing, giving, at_last;
    integer i;

    wire commanded = write && select == COMMAND;
    wire claimed = open && select == DATA;
    wire moving = claimed && !hashing && (giving ? read : write);
    wire advance = moving && piece == LAST_PIECE[1:0];

    assign unit_write = write && !claimed;
    assign unit_read = read && !claimed;
    assign busy = unit_busy || hashing;

    // The block comes as it lies in a little-endian CPU's memory, and its words are big-endian.
    always @* for (i = 0; i < BUS; i = i + 8) swapped[i+:8] = write_data[BUS-8-i+:8];

    wire [31:0] word_in = gathered << BUS | {{(32 - BUS) {1'b0}}, in_block ? swapped : write_data};

    always @(posedge clk) begin
        if (reset || (advance && at_last)) open <= 0;
        else if (commanded) open <= write_data[7:4] == HASH;
        if (reset || commanded || advance) {piece, gathered} <= 0;
        else if (moving) {piece, gathered} <= {piece + 1'b1, word_in};
    end

    sha256_core core (
        .clk(clk),
        .clear(reset || commanded),
        .advance(advance),
        .word_in(word_in),
        .word_out(word_out),
        .in_block(in_block),
        .busy(hashing),
        .giving(giving),
        .at_last(at_last)
    );

    wire [1:0] pieces_below = ~piece & LAST_PIECE[1:0];

    always @* begin
        read_data = claimed ? word_out[pieces_below*BUS+:BUS] : unit_read_data;
        if (select == COMMAND) read_data[2:0] = {1'b1, unit_read_data[1], busy};
    end
endmodule

`default_nettype wire
